//! The engine's division of a parent, in words.

use super::Rule;
use super::column::{MILLION, QueueColumn};
use crate::api::abridge;
use crate::engine::{Ask, Binding, Derivation, NodeId, Steps};
use crate::units::{Bound, Share, Unit, Weight};

impl QueueColumn<'_> {
    /// Without capacity the division has no units to show, only its rule and its result.
    pub(super) fn share(&self, id: NodeId, parent: NodeId, derivation: &Derivation) -> (Rule, String) {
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

    pub(super) fn divide(&self, parent: NodeId, derivation: &Derivation) -> (Rule, String) {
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
            (Ask::Weight { weight, floor }, _) => return self.weighted(parent, weight, floor, derivation),
            (Ask::Percent(percent) | Ask::OverridePercent(percent), _) => {
                (Rule::Percentage, format!("{percent} of {base} = {}", self.fine(asked)))
            }
            (_, _) => (Rule::Amount, format!("It asks for the amount {}", self.fine(asked))),
        };
        let is_cut = asked > u128::from(claim.max) * MILLION;
        let asked = if is_cut { format!("{words}, cut to its max of {max}") } else { words };
        let (rule, words) = match part.binding {
            Binding::Shrunk => {
                let left = u128::from(steps.left) * MILLION;
                let (kind, total, pool) = match claim.ask {
                    Ask::Amount(_) => {
                        ("amounts", steps.amounts * MILLION, u128::from(available.amount) * MILLION)
                    }
                    Ask::OverridePercent(_) => ("overrides", steps.fine_overrides, left),
                    _ => ("percentages", steps.fine_percentages, left.saturating_sub(steps.fine_overrides)),
                };
                let first = if kind == "percentages" && steps.fine_overrides > 0 {
                    format!(" First comes {} for {}.", self.fine(left - pool), self.overrides_in(parent))
                } else {
                    String::new()
                };
                let (total, pool) = (self.fine(total), self.fine(pool));
                (
                    Rule::ScaledDown,
                    format!(
                        "{asked}.{first} All {kind} ask for {total} of {pool}, so each shrinks by {pool}/{total}, to {result}"
                    ),
                )
            }
            _ => (if is_cut { Rule::Max } else { rule }, asked),
        };
        self.round(rule, words, derivation)
    }

    fn weighted(
        &self,
        parent: NodeId,
        weight: Weight,
        floor: u64,
        derivation: &Derivation,
    ) -> (Rule, String) {
        let Derivation { settings, claim, steps, part } = *derivation;
        let available = self.read(parent).0;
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
                let (weights, pool) = (Weight::display_sum(steps.weights), self.pool(parent, steps));
                (Rule::Weight, format!("{weight}/{weights} of {pool} = {result}"))
            }
        };
        self.round(rule, words, derivation)
    }

    /// What the weights share, as a subtraction from the parent's guarantee.
    fn pool(&self, parent: NodeId, steps: Steps) -> String {
        let available = self.read(parent).0;
        let left = u128::from(steps.left) * MILLION;
        let overridden = steps.fine_overrides.min(left);
        let overrides = if overridden > 0 { self.overrides_in(parent) } else { String::new() };
        let taken = [
            (u128::from(available.amount) * MILLION - left, "amounts"),
            (overridden, overrides.as_str()),
            (left - overridden - steps.fine_rest, "percentages"),
            (steps.fine_rest - steps.fine_weighted, "siblings at a floor or max"),
        ];
        let terms = taken.into_iter().filter(|(amount, _)| *amount > 0);
        let terms: String =
            terms.map(|(amount, who)| format!(" - {} for {who}", self.fine(amount))).collect();
        if terms.is_empty() { available.to_string() } else { format!("({available}{terms})") }
    }

    /// Names the overrides whose percentages are served first in a family.
    fn overrides_in(&self, parent: NodeId) -> String {
        let nodes = &self.settings.tree.nodes;
        let named = nodes[parent].children.clone().filter_map(|child| {
            let capacity = self.resolve(child).capacity;
            let source = capacity.source.filter(|_| matches!(capacity.value, Share::Percent(_)))?;
            Some(format!(
                "override {} of {}",
                nodes[child].settings().overrides[source].name,
                nodes[child].name()
            ))
        });
        abridge(&named.collect::<Vec<_>>())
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

    pub(super) fn max_arithmetic(&self, id: NodeId) -> String {
        let (above, max) = (self.max_above(id), self.read(id).1);
        match self.resolve(id).max.value {
            Bound::Percent(percent) => format!("{percent} of {above} = {max}"),
            Bound::Amount(_) => format!("the amount {max}"),
        }
    }

    /// Millionths of a unit. Fractions are shown where the unit is small enough for them to matter.
    fn fine(&self, millionths: u128) -> String {
        let thousandths = u64::try_from((millionths + 500) / 1000).unwrap_or(u64::MAX);
        match self.unit() {
            Unit::Whole if thousandths < 1_000_000 => Unit::Millicore.rounded(thousandths).to_string(),
            Unit::Mebibyte if (1..100_000).contains(&thousandths) => {
                format!("{}Mi", Unit::Millicore.rounded(thousandths))
            }
            Unit::Millicore if thousandths < 100_000 && !thousandths.is_multiple_of(1000) => {
                format!("{}m", Unit::Millicore.rounded(thousandths))
            }
            unit => unit
                .rounded(u64::try_from((millionths + MILLION / 2) / MILLION).unwrap_or(u64::MAX))
                .to_string(),
        }
    }
}
