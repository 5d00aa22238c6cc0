//! Exact amounts, percentages, weights and resource vectors: parsing, printing, dividing.
//!
//! An *amount* is a whole number of a resource's [`Unit`]: millicores, MiB, or whole things.

mod decimal;
mod quantity;
mod resources;
mod share;
mod split;

pub use decimal::Decimal;
pub use quantity::{MAX_AMOUNT, Quantity, Unit};
pub use resources::{ResourceName, Resources};
pub use share::{Bound, Percent, Share, Weight};
pub use split::{mul_div, ration, round_together, saturating_sum, split};

/// Text that is not the value it should be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}

/// Writes a value as its `Display` text, and reads it from a string or an integer.
macro_rules! serde_as_text {
    ($($type:ty),*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(IntOrText(std::marker::PhantomData))
            }
        }
    )*};
}

serde_as_text!(Percent, Quantity, Share, Bound);

struct IntOrText<T>(std::marker::PhantomData<T>);

impl<T: std::str::FromStr<Err = ParseError>> serde::de::Visitor<'_> for IntOrText<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string or a whole number")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}
