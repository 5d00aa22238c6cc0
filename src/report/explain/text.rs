//! An explanation for people.

use super::settings::{Origin, Setting};
use super::unenforced::Unenforced;
use super::{Account, ActiveOverride, Explanation, InPartition, Load, Rule};
use crate::api::abridge;
use crate::engine::Enforceable;
use crate::report::document::{Block, Content, Text, Tone, count};
use crate::report::figures::Figure;
use crate::report::tree;

const MAX_BORROWERS: usize = 5;

impl Explanation<'_> {
    /// Only the queue's figures, and how to get the rest.
    pub fn brief(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Heading(format!("{} (Queue {})", self.path, self.queue))];
        let used =
            self.partitions.iter().filter(|it| it.resources.iter().any(|account| account.max.amount > 0));
        blocks.extend(used.map(InPartition::figures));
        blocks.push(
            Tone::Faint.line(format!("For how these came about, run: apportion explain {}", self.queue)),
        );
        blocks
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Heading(format!("{} (Queue {})", self.path, self.queue))];
        let marks = &self.not_enforced;
        blocks.extend(marks.blocks());
        blocks.extend(self.partitions.iter().map(|partition| partition.summary(marks)));
        blocks.extend(self.overrides());
        let apart = Some(marks.mark(Enforceable::Partitions))
            .filter(|mark| self.partitions.len() > 1 && !mark.is_empty());
        blocks.extend(
            apart.map(|mark| Tone::Plain.line(format!("Each partition's figures hold apart{mark}."))),
        );
        blocks.extend(self.limits.as_ref().map(|limits| {
            let (all, one) = (limits.max_applications, limits.max_applications_per_user);
            let mark = marks.mark(Enforceable::MaxApplications);
            Tone::Plain.line(format!("Applications: at most {all}, and {one} for one user{mark}."))
        }));
        blocks.extend(self.max_running_applications.map(|most| {
            let mark = marks.mark(Enforceable::MaxRunningApplications);
            let each = if self.has_limits_per_sub_cluster { " on each sub-cluster" } else { "" };
            Tone::Plain.line(format!("Running applications: at most {most}{each}{mark}."))
        }));
        for partition in &self.partitions {
            // Where a max of 0 keeps it out, every resource tells the same story.
            let is_kept_out = partition.resources.iter().all(|account| {
                account.max.amount == 0 && account.load.as_ref().is_none_or(|load| load.used.amount == 0)
            });
            let accounts = partition.resources.iter().take(if is_kept_out { 1 } else { usize::MAX });
            blocks.extend(accounts.flat_map(|account| account.blocks(partition.name, self.path, marks)));
        }
        blocks.extend(self.origins());
        blocks.extend(tree::findings("Errors and warnings on the way", &self.findings));
        blocks
    }

    fn overrides(&self) -> Option<Block> {
        let words = |ActiveOverride { queue, name, until }: &ActiveOverride<'_>| {
            format!("{name} of {queue}{}", until.map(|time| format!(", until {time}")).unwrap_or_default())
        };
        let active: Vec<String> = self.active_overrides.iter().map(words).collect();
        (!active.is_empty()).then(|| Tone::Plain.line(format!("Active overrides: {}.", abridge(&active))))
    }

    fn origins(&self) -> Vec<Block> {
        let accounts = self.partitions.iter().flat_map(|partition| &partition.resources);
        let mut levels: Vec<_> = accounts.flat_map(|account| &account.levels).collect();
        levels.sort_by_key(|level| level.path.len());
        let with_am_limit = self.partitions.iter().filter(|partition| partition.am_limit.is_some());
        let all = levels.iter().flat_map(|level| &level.settings);
        let mut seen = foldhash::HashSet::default();
        let rows = all
            .chain(with_am_limit.map(|partition| &partition.max_am_share))
            .chain(&self.settings)
            .filter(|setting| seen.insert((setting.queue, &setting.field)))
            .map(|Setting { queue, field, value, origin, location, .. }| {
                let (tone, origin) = match origin {
                    Origin::Default => (Tone::Faint, Some("default")),
                    Origin::Inherited => (Tone::Plain, Some("inherited")),
                    Origin::Spec | Origin::Template => (Tone::Plain, None),
                };
                let location = location.as_deref().filter(|_| tone == Tone::Plain);
                let from = origin.into_iter().chain(location).collect::<Vec<_>>().join(", ");
                let from = if from.is_empty() { from } else { format!(" ({from})") };
                let mark = self.not_enforced.mark_field(field);
                vec![Text::from(*queue), tone.text(format!("{field}: {value}{from}{mark}"))]
            });
        Block::section(
            "Settings",
            vec![Content::Name.column("Object"), Content::Prose.column("Setting")],
            rows.collect(),
        )
    }
}

impl InPartition<'_> {
    /// `4 cpu, 16Gi memory`
    fn list(&self, figure: fn(&Account<'_>) -> Figure) -> String {
        let parts = self.resources.iter().map(|account| match account.name {
            Some(name) => format!("{} {name}", figure(account)),
            None => figure(account).to_string(),
        });
        parts.collect::<Vec<_>>().join(", ")
    }

    fn figures(&self) -> Block {
        let guaranteed = self.list(|account| account.guaranteed);
        let max = self.list(|account| account.max);
        Tone::Plain.line(format!("Partition {}: guaranteed {guaranteed}; max {max}.", self.name))
    }

    fn summary(&self, marks: &Unenforced<'_>) -> Block {
        if self.resources.iter().all(|account| account.max.amount == 0) {
            return Tone::Faint.line(format!("Partition {}: nothing.", self.name));
        }
        let guaranteed = self.list(|account| account.guaranteed);
        let max = self.list(|account| account.max);
        let masters = self.am_limit.as_ref().map(|limit| {
            let (share, min, max) = (&self.max_am_share.value, limit.min.summary(), limit.max.summary());
            let idle = if min == max {
                String::new()
            } else {
                format!(", or in an idle cluster of the max ({max}){}", marks.mark(Enforceable::IdleAmLimit))
            };
            let mark = marks.mark(Enforceable::AmLimit);
            format!(" Application masters may take {share} of the guarantee ({min}){mark}{idle}.")
        });
        let drivers = self
            .driver_limit
            .as_ref()
            .map(|limit| format!(" On Kueue, the limit for drivers is {}.", limit.summary()));
        Tone::Plain.line(format!(
            "Partition {}: guaranteed {guaranteed}{}; max {max}{}.{}{}",
            self.name,
            marks.mark(Enforceable::Guaranteed),
            marks.mark(Enforceable::Max),
            masters.unwrap_or_default(),
            drivers.unwrap_or_default()
        ))
    }
}

impl Account<'_> {
    fn blocks(&self, partition: &str, path: &str, marks: &Unenforced<'_>) -> Vec<Block> {
        let rows = self.levels.iter().map(|level| {
            let name = crate::api::last_segment(level.path);
            vec![
                Text::from(name),
                level.guaranteed.into(),
                level.max.into(),
                level.arithmetic.as_str().into(),
            ]
        });
        let columns = [
            (Content::Name, "Queue"),
            (Content::Figure, "Gets"),
            (Content::Figure, "Max"),
            (Content::Prose, "How"),
        ];
        let heading = format!("{} in partition {partition}", self.name.unwrap_or("Share"));
        let mut blocks = Block::section(
            heading,
            columns.map(|(content, title)| content.column(title)).into(),
            rows.collect(),
        );
        let place = if self.at == path { String::new() } else { format!(" at {}", self.at) };
        let in_override = self.change.as_ref().and_then(|setting| setting.in_override);
        let in_override = in_override.map(|name| format!(" in the override {name}")).unwrap_or_default();
        blocks.push(Tone::Good.line(format!(
            "Guaranteed {}{}, by {}{in_override}{place}. {}",
            self.guaranteed.in_full(),
            marks.mark(Enforceable::Guaranteed),
            self.rule.words(),
            self.advice()
        )));
        blocks.extend(self.load.iter().flat_map(|load| self.load_lines(load, marks)));
        blocks
    }

    fn advice(&self) -> String {
        let Some(Setting { queue, field, location, .. }) = &self.change else {
            return "Only more capacity in a SubCluster raises it.".to_owned();
        };
        let at = location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
        let besides = match self.rule {
            Rule::ScaledDown => ", lower what its siblings ask, or give its parent more",
            Rule::Weight if self.is_weight_spent => {
                " to a percentage or an amount, lower what its siblings ask, or give its parent more: a larger weight gets no more"
            }
            Rule::NoRoomForTemplate => ", or give its parent more",
            Rule::Rounding => ", or ask for an amount",
            _ => "",
        };
        format!("Change spec.{field} of Queue {queue}{at}{besides}.")
    }

    fn load_lines(&self, load: &Load<'_>, marks: &Unenforced<'_>) -> Vec<Block> {
        let mark = marks.mark(Enforceable::FairShare);
        let Load { used, pending, fair_share, borrowers } = load;
        let why = match used.amount.saturating_add(pending.amount) {
            0 => "",
            demand if fair_share.amount >= demand => ": all that it wants",
            _ if *fair_share == self.max => ": its max",
            _ => ": what it wants beyond that needs a resource that has run out for it",
        };
        let mut words =
            format!("It uses {used} and waits for {pending}. Its fair share is {fair_share}{mark}{why}.");
        if used.amount > self.guaranteed.amount {
            words += &format!(" It borrows {}.", used.distance(self.guaranteed));
        }
        let mut others: Vec<String> = borrowers
            .iter()
            .take(MAX_BORROWERS)
            .map(|other| format!("{} ({})", other.path, other.borrowed))
            .collect();
        if borrowers.len() > MAX_BORROWERS {
            others.push(format!("and {}", count(borrowers.len() - MAX_BORROWERS, "more queue")));
        }
        let others =
            (!others.is_empty()).then(|| Tone::Warning.line(format!("Borrowing: {}.", others.join(", "))));
        [Tone::Plain.line(words)].into_iter().chain(others).collect()
    }
}

impl Rule {
    fn words(self) -> &'static str {
        match self {
            Self::Total => "the sub-clusters' capacity",
            Self::Amount => "an amount",
            Self::Percentage => "a percentage",
            Self::Weight => "a weight",
            Self::Floor => "a floor",
            Self::Max => "a max",
            Self::ScaledDown => "a scale-down",
            Self::Rounding => "rounding",
            Self::NoRoomForTemplate => "a template without room",
        }
    }
}
