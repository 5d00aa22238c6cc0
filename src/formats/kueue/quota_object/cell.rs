//! A cell is the quota of one resource in one flavor.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::formats::kubernetes::quantities;
use crate::units::{ResourceName, Unit};

/// The same cell of every Cohort and ClusterQueue.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    pub flavor: SmolStr,
    pub resource: ResourceName,
}

impl Column {
    pub fn new(flavor: &SmolStr, resource: &ResourceName) -> Self {
        Self { flavor: flavor.clone(), resource: resource.clone() }
    }

    pub fn quantity(&self, amount: u64) -> String {
        self.resource.unit().quantity(amount).to_string()
    }

    pub fn amount(&self, quantity: &Value) -> Option<u64> {
        Some(quantities::parse(quantity)?.amount(self.resource.unit()))
    }
}

impl fmt::Display for Column {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in {}", self.resource, self.flavor)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Cell {
    pub nominal: u64,
    pub borrowing_limit: Option<u64>,
    /// It may be above `nominal`. A ClusterQueue is then written with the lower of the two.
    pub lending_limit: Option<u64>,
    /// Whether apportion sets `nominal` and `borrowing_limit`.
    pub is_managed: bool,
    /// Whether `lending_limit` is apportion's too.
    pub sets_lending: bool,
    pub spelling: Spelling,
}

/// The three quantities as they were read, unless apportion would write them the same way. They take no part in
/// comparisons, so that `1G` equals `953Mi`.
#[derive(Debug, Clone, Default)]
pub struct Spelling(Option<Box<Quantities>>);

/// Null for a field that is not set.
#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Quantities {
    pub nominal_quota: Value,
    pub borrowing_limit: Value,
    pub lending_limit: Value,
}

impl PartialEq for Spelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Spelling {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Cell {
    pub fn read(column: &Column, given: Quantities) -> Self {
        let cell = Self {
            nominal: column.amount(&given.nominal_quota).unwrap_or(0),
            borrowing_limit: column.amount(&given.borrowing_limit),
            lending_limit: column.amount(&given.lending_limit),
            ..Self::default()
        };
        let is_usual = cell.quantities(column, false) == given;
        Self { spelling: Spelling((!is_usual).then(|| Box::new(given))), ..cell }
    }

    /// The most that reading took off its quota and one limit together, as `1G` is no whole number of MiB.
    pub fn rounding(&self, column: &Column) -> u64 {
        if self.spelling.0.is_some() && column.resource.unit() == Unit::Mebibyte { 2 } else { 0 }
    }

    /// Whether a ClusterQueue can admit nothing in it.
    pub fn is_closed(&self) -> bool {
        self.nominal == 0 && self.borrowing_limit == Some(0)
    }

    pub fn close(&mut self) {
        self.nominal = 0;
        self.borrowing_limit = Some(0);
    }

    /// The lending limit, if Kueue would refuse it on a ClusterQueue.
    pub fn uncut_lending_limit(&self) -> Option<u64> {
        self.lending_limit.filter(|&limit| limit > self.nominal)
    }

    fn quantities(&self, column: &Column, cuts_lending: bool) -> Quantities {
        let given = self.spelling.0.as_deref().cloned().unwrap_or_default();
        let spell = |amount: Option<u64>, given: Value| match amount {
            None => Value::Null,
            Some(_) if column.amount(&given) == amount => given,
            Some(amount) => column.quantity(amount).into(),
        };
        let keeps_nominal = column.amount(&given.nominal_quota) == Some(self.nominal);
        let nominal_quota = spell(Some(self.nominal), given.nominal_quota);
        let lending_limit = match self.lending_limit {
            Some(limit) if cuts_lending && limit > self.nominal => nominal_quota.clone(),
            // Equal in our units, its old spelling may yet be above the new quota.
            Some(limit) if cuts_lending && limit == self.nominal && !keeps_nominal => nominal_quota.clone(),
            limit => spell(limit, given.lending_limit),
        };
        Quantities {
            nominal_quota,
            borrowing_limit: spell(self.borrowing_limit, given.borrowing_limit),
            lending_limit,
        }
    }

    /// An entry of a flavor's `resources`.
    pub fn json(&self, column: &Column, cuts_lending: bool) -> Value {
        let Quantities { nominal_quota, borrowing_limit, lending_limit } =
            self.quantities(column, cuts_lending);
        let mut entry = json!({"name": column.resource, "nominalQuota": nominal_quota});
        for (field, limit) in [("borrowingLimit", borrowing_limit), ("lendingLimit", lending_limit)] {
            if !limit.is_null() {
                entry[field] = limit;
            }
        }
        entry
    }
}
