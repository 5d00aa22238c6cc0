//! The value of one element. What YARN would refuse is an error.

use super::Importer;
use crate::api::SchedulingPolicy;
use crate::formats::yarn::fair::resources::{Limit, has_unread_number};
use crate::formats::yarn::xml::Element;
use crate::formats::yarn::{keys, numbers};
use crate::manifest::Severity;
use crate::units::{Percent, Weight};

impl<'a> Importer<'a> {
    fn refuse<T>(&mut self, element: &Element, expected: &str) -> Option<T> {
        let message = format!("<{}> is {:?}: {expected}", element.name, element.text.trim());
        self.problems.add(Severity::Error, &element.location, message);
        None
    }

    pub(super) fn limit(&mut self, element: &'a Element) -> Option<(Limit, &'a Element)> {
        let limit =
            Limit::parse(&element.text).map_or_else(|expected| self.refuse(element, expected), Some)?;
        let unread = has_unread_number(&element.text).then(|| {
            "has a number that nothing reads: only those right before the units of memory and cpu count"
                .to_owned()
        });
        for fault in limit.resources().iter().filter_map(keys::misspelt_resource).chain(unread) {
            self.problems.warn(&element.location, format!("<{}> {fault}", element.name));
        }
        Some((limit, element))
    }

    pub(super) fn policy(&mut self, element: &Element) -> SchedulingPolicy {
        match element.text.trim().rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "drf" | "dominantresourcefairnesspolicy" => SchedulingPolicy::Drf,
            "fair" | "fairsharepolicy" => SchedulingPolicy::Fair,
            "fifo" | "fifopolicy" => SchedulingPolicy::Fifo,
            other => {
                let (text, hint) = (element.text.trim(), keys::hint(other, ["drf", "fair", "fifo"]));
                let message = format!(
                    "the policy {text:?} is none of drf, fair and fifo, so the default stands in{hint}"
                );
                self.problems.warn(&element.location, message);
                self.policy
            }
        }
    }

    pub(super) fn weight(&mut self, element: &Element) -> Option<Weight> {
        let number = numbers::float(&element.text);
        let Some(weight) = number.and_then(|number| numbers::weight(number.max(0.0))) else {
            return self.refuse(element, "it must be a number up to 1000000");
        };
        if number != Some(numbers::weight_number(weight)) {
            self.problems.warn(
                &element.location,
                format!("<weight> is rounded to {weight}, as a weight has three decimals and no sign"),
            );
        }
        Some(weight)
    }

    pub(super) fn am_share(&mut self, element: &Element) -> Option<Percent> {
        match numbers::float(&element.text) {
            Some(-1.0) => Some(Percent::ALL),
            Some(fraction) if fraction >= 0.0 => Some(numbers::percent(fraction)),
            _ => self.refuse(element, "it must be a fraction, such as 0.5, or -1 for no limit"),
        }
    }

    /// The largest is how YARN writes none.
    pub(super) fn count(&mut self, element: &Element) -> Option<u32> {
        match element.text.trim().parse::<i32>() {
            Ok(i32::MAX) => None,
            Ok(count) => Some(count.max(0).unsigned_abs()),
            Err(_) => self.refuse(element, "it must be a whole number up to 2147483647"),
        }
    }
}
