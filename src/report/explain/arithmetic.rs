//! One level of an explanation: the engine's division of a parent, in words.

use super::settings::{Setting, Settings};
use super::{Level, Rule};
use crate::engine::{self, Ask, Binding, Derivation, NodeId, Partition, ROOT, Resolved, Steps};
use crate::report::figures::{Figure, Measure};
use crate::units::{Bound, Percent, ResourceName, Share, Unit, Weight};

const MILLION: u128 = Percent::SCALE as u128;

/// One measure of one partition.
pub struct Lane<'a> {
    pub settings: Settings<'a>,
    pub partition: &'a Partition,
    pub measure: Measure<'a>,
}

impl<'a> Lane<'a> {
    pub fn level(&self, id: NodeId) -> Level<'a> {
        let (tree, node) = (self.settings.tree, &self.settings.tree.nodes[id]);
        let derivation = match self.resource() {
            Some(resource) => tree.derivation(id, self.partition, resource),
            None => tree.share_derivation(id, self.partition),
        };
        let (guaranteed, max) = self.read(id);
        let (guaranteed, (rule, mut arithmetic)) = match node.parent.zip(derivation) {
            None => (guaranteed, self.root()),
            Some((parent, derivation)) if self.measure == Measure::Share => {
                (guaranteed, self.share(id, parent, &derivation))
            }
            Some((parent, derivation)) => {
                (self.measure.figure(derivation.part.amount), self.divide(parent, &derivation))
            }
        };
        if self.lowers_max(id) {
            arithmetic += &format!(" Its max is {}.", self.max_arithmetic(id));
        }

        let resolved = self.resolve(id);
        let has_floor = matches!(resolved.capacity.value, Share::Weight(_)) && !resolved.min.value.is_zero();
        let settings = [
            node.parent.map(|_| self.capacity(id)),
            has_floor.then(|| self.floor(id)),
            (resolved.max.level != engine::Level::Default).then(|| self.max(id)),
        ];
        let settings = settings.into_iter().flatten().collect();
        let change = self.change(id, rule);
        let is_weight_spent = derivation.as_ref().is_some_and(is_weight_spent);
        Level {
            queue: node.name(),
            path: &node.path,
            guaranteed,
            max,
            rule,
            arithmetic,
            settings,
            change,
            is_weight_spent,
        }
    }

    fn change(&self, id: NodeId, rule: Rule) -> Option<Setting<'a>> {
        let tree = self.settings.tree;
        match rule {
            Rule::Total => None,
            Rule::Amount | Rule::Percentage | Rule::Weight | Rule::Rounding | Rule::NoRoomForTemplate => {
                Some(self.capacity(id))
            }
            Rule::Floor => Some(self.floor(id)),
            Rule::ScaledDown if matches!(self.resolve(id).capacity.value, Share::Weight(_)) => {
                Some(self.floor(id))
            }
            Rule::ScaledDown => Some(self.capacity(id)),
            Rule::Max => tree.lineage(id).find(|&above| self.lowers_max(above)).map(|above| self.max(above)),
        }
    }

    fn root(&self) -> (Rule, String) {
        let Some(resource) = self.resource() else {
            return (
                if self.lowers_max(ROOT) { Rule::Max } else { Rule::Total },
                "A root has all there is.".to_owned(),
            );
        };
        let parts: Vec<String> = (self.partition.sites.iter())
            .map(|site| {
                let name = self.settings.tree.members[site.member].name();
                format!("{} on {name}", self.measure.figure(site.capacity[resource]))
            })
            .collect();
        let sum = format!("{} = {}", parts.join(" + "), self.total());
        if self.lowers_max(ROOT) {
            (Rule::Max, format!("{sum}, cut to its max of {}.", self.read(ROOT).1))
        } else {
            (Rule::Total, format!("{sum}."))
        }
    }

    /// Without capacity the division has no units to show, only its rule and its result.
    fn share(&self, id: NodeId, parent: NodeId, derivation: &Derivation) -> (Rule, String) {
        let ((guaranteed, max), ask) = (self.read(id), derivation.settings.capacity.value);
        let rule = match ask {
            _ if self.partition.left_out.contains(&id) => Rule::NoRoomForTemplate,
            _ if guaranteed == max && self.lowers_max(id) => Rule::Max,
            _ if derivation.part.binding == Binding::Shrunk => Rule::ScaledDown,
            _ if derivation.part.binding == Binding::Floor => Rule::Floor,
            Share::Percent(_) => Rule::Percentage,
            Share::Weight(_) => Rule::Weight,
            Share::Amount(_) => Rule::Amount,
        };
        (rule, format!("It asks for {ask} of its parent's {}, and gets {guaranteed}.", self.read(parent).0))
    }

    fn divide(&self, parent: NodeId, derivation: &Derivation) -> (Rule, String) {
        let Derivation { settings, claim, steps, part } = *derivation;
        let (available, max) = (self.read(parent).0, self.measure.figure(claim.max));
        let result = self.fine(part.millionths);
        let base = if steps.left == available.amount {
            available.to_string()
        } else {
            format!("({available} - {} for amounts)", self.measure.figure(available.amount - steps.left))
        };
        // An amount is read from the setting, since the claim's is already cut to the queue's own max.
        let asked = match settings.capacity.value {
            Share::Amount(amount) => u128::from(amount.amount(self.unit())) * MILLION,
            Share::Percent(percent) => u128::from(steps.left) * u128::from(percent.millionths()),
            Share::Weight(_) => 0,
        };
        let (rule, words) = match (claim.ask, settings.capacity.value) {
            (Ask::Nothing, ask) => {
                let words = format!(
                    "Its template asks for {ask}, and a child gets all of its template or nothing. Of the parent's {available} here, or of another resource, too little is left: 0."
                );
                return (Rule::NoRoomForTemplate, words);
            }
            (Ask::Weight { weight, floor }, _) => return self.weighted(available, weight, floor, derivation),
            (Ask::Percent(percent), _) => {
                (Rule::Percentage, format!("{percent} of {base} = {}", self.fine(asked)))
            }
            (_, _) => (Rule::Amount, format!("It asks for the amount {}", self.fine(asked))),
        };
        let is_cut = asked > u128::from(claim.max) * MILLION;
        let asked = if is_cut { format!("{words}, cut to its max of {max}") } else { words };
        let (rule, words) = match part.binding {
            Binding::Shrunk => {
                let (kind, total, pool) = match claim.ask {
                    Ask::Amount(_) => ("amounts", steps.amounts * MILLION, available),
                    _ => ("percentages", steps.fine_percentages, self.measure.figure(steps.left)),
                };
                let total = self.fine(total);
                (
                    Rule::ScaledDown,
                    format!(
                        "{asked}. All {kind} ask for {total} of {pool}, so each shrinks by {pool}/{total}, to {result}"
                    ),
                )
            }
            _ => (if is_cut { Rule::Max } else { rule }, asked),
        };
        self.round(rule, words, derivation)
    }

    fn weighted(
        &self,
        available: Figure,
        weight: Weight,
        floor: u64,
        derivation: &Derivation,
    ) -> (Rule, String) {
        let Derivation { settings, claim, steps, part } = *derivation;
        let (rest, result) = (self.fine(steps.fine_rest), self.fine(part.millionths));
        let floor_words = match settings.min.value {
            Bound::Percent(percent) => format!("{percent} of {available}"),
            Bound::Amount(amount) => amount.to_string(),
        };
        let (rule, words) = match part.binding {
            Binding::Shrunk => {
                let (floor, floors) =
                    (self.measure.figure(floor.min(claim.max)), self.fine(steps.floors * MILLION));
                (
                    Rule::ScaledDown,
                    format!(
                        "All floors ask for {floors} of the {rest} left for weights, so its floor of {floor} shrinks to {result}"
                    ),
                )
            }
            _ if claim.max == 0 && (available.amount > 0 || settings.max.value.is_zero()) => {
                (Rule::Max, "Its max of 0 leaves it 0".to_owned())
            }
            Binding::Max => (
                Rule::Max,
                format!(
                    "{weight} would get more of the {rest} left for weights than its max allows: {result}"
                ),
            ),
            Binding::Floor if floor >= claim.max => {
                (Rule::Max, format!("Its floor of {floor_words} is held at its max: {result}"))
            }
            Binding::Floor => (
                Rule::Floor,
                format!(
                    "{weight} would get less of the {rest} left for weights than its floor of {floor_words}: {result}"
                ),
            ),
            _ if weight.thousandths() == 0 => (Rule::Weight, "0w gets only its floor: 0".to_owned()),
            _ if steps.weights == 0 => {
                (Rule::Weight, format!("Floors take all of the {rest} left for weights: 0"))
            }
            _ => {
                let (weights, pool) = (Weight::display_sum(steps.weights), self.pool(available, steps));
                (Rule::Weight, format!("{weight}/{weights} of {pool} = {result}"))
            }
        };
        self.round(rule, words, derivation)
    }

    /// What the weights share, as a subtraction from the parent's guarantee.
    fn pool(&self, available: Figure, steps: Steps) -> String {
        let left = u128::from(steps.left) * MILLION;
        let taken = [
            (u128::from(available.amount) * MILLION - left, "amounts"),
            (left - steps.fine_rest, "percentages"),
            (steps.fine_rest - steps.fine_weighted, "siblings at a floor or max"),
        ];
        let terms = taken.into_iter().filter(|(amount, _)| *amount > 0);
        let terms: String =
            terms.map(|(amount, who)| format!(" - {} for {who}", self.fine(amount))).collect();
        if terms.is_empty() { available.to_string() } else { format!("({available}{terms})") }
    }

    /// Rounding is told if it shows in the figure, and is the rule that binds if it moves it by 1% or more.
    fn round(&self, rule: Rule, words: String, Derivation { part, .. }: &Derivation) -> (Rule, String) {
        let (rounded, figure) = (u128::from(part.amount) * MILLION, self.measure.figure(part.amount));
        let is_large =
            rounded != part.millionths && rounded.abs_diff(part.millionths) * 100 >= part.millionths;
        if !is_large && !part.is_rounded_to_zero() && self.fine(part.millionths) == figure.to_string() {
            return (rule, format!("{words}."));
        }
        let direction = if rounded > part.millionths { "up" } else { "down" };
        let binds = (is_large || part.is_rounded_to_zero()) && rule != Rule::ScaledDown;
        (if binds { Rule::Rounding } else { rule }, format!("{words}, rounded {direction} to {figure}."))
    }

    fn max_arithmetic(&self, id: NodeId) -> String {
        let (above, max) = (self.max_above(id), self.read(id).1);
        match self.resolve(id).max.value {
            Bound::Percent(percent) => format!("{percent} of {above} = {max}"),
            Bound::Amount(_) => format!("the amount {max}"),
        }
    }

    /// Whether its own setting gives its max.
    fn lowers_max(&self, id: NodeId) -> bool {
        self.read(id).1.amount < self.max_above(id).amount
    }

    fn max_above(&self, id: NodeId) -> Figure {
        self.settings.tree.nodes[id].parent.map_or_else(|| self.total(), |parent| self.read(parent).1)
    }

    fn resource(&self) -> Option<usize> {
        self.partition.resource(self.measure.resource()?)
    }

    fn total(&self) -> Figure {
        self.measure.figure(
            self.resource().map_or(Percent::SCALE.into(), |resource| self.partition.capacity[resource]),
        )
    }

    fn read(&self, id: NodeId) -> (Figure, Figure) {
        let (guaranteed, max) = self.measure.read(self.partition, id);
        (self.measure.figure(guaranteed), self.measure.figure(max))
    }

    fn unit(&self) -> Unit {
        self.measure.resource().map_or(Unit::Whole, ResourceName::unit)
    }

    /// Millionths of a unit. Fractions are shown where the unit is small enough for them to matter.
    fn fine(&self, millionths: u128) -> String {
        let thousandths = u64::try_from((millionths + 500) / 1000).unwrap_or(u64::MAX);
        match self.unit() {
            Unit::Whole if thousandths < 1_000_000 => Unit::Millicore.rounded(thousandths),
            Unit::Mebibyte if (1..100_000).contains(&thousandths) => {
                Unit::Millicore.rounded(thousandths) + "Mi"
            }
            Unit::Millicore if thousandths < 100_000 && !thousandths.is_multiple_of(1000) => {
                Unit::Millicore.rounded(thousandths) + "m"
            }
            unit => unit.rounded(u64::try_from((millionths + MILLION / 2) / MILLION).unwrap_or(u64::MAX)),
        }
    }

    fn resolve(&self, id: NodeId) -> Resolved {
        Resolved::new(self.settings.tree.nodes[id].settings(), &self.partition.name, self.measure.resource())
    }

    fn capacity(&self, id: NodeId) -> Setting<'a> {
        self.setting(id, "capacity", self.resolve(id).capacity)
    }

    fn floor(&self, id: NodeId) -> Setting<'a> {
        self.setting(id, "minCapacity", self.resolve(id).min)
    }

    fn max(&self, id: NodeId) -> Setting<'a> {
        self.setting(id, "maxCapacity", self.resolve(id).max)
    }

    fn setting(&self, id: NodeId, name: &str, setting: engine::Setting<impl ToString>) -> Setting<'a> {
        let field = setting.level.field(name, &self.partition.name, &self.measure.name().into());
        self.settings.own(id, &field, setting.value, setting.level != engine::Level::Default)
    }
}

/// Whether nothing is left for weights, or it is the only one that shares what is.
fn is_weight_spent(Derivation { claim, steps, .. }: &Derivation) -> bool {
    let Ask::Weight { weight, .. } = claim.ask else { return false };
    let weight = u128::from(weight.thousandths());
    steps.fine_rest <= steps.floors * MILLION || (weight > 0 && steps.weights <= weight)
}
