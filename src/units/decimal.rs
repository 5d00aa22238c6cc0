//! Unsigned decimal numbers, held as integers.

use std::fmt;

/// `digits / 10^places`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decimal {
    pub digits: u128,
    pub places: u32,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let digits = whole.chars().chain(fraction.chars()).try_fold(0u128, |number, digit| {
            number.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
        })?;
        Some(Self { digits, places: fraction.len().try_into().ok()? })
    }

    /// The number in steps of `10^-places`, unless it was written with more places than that.
    pub fn in_steps(self, places: u32) -> Option<u64> {
        let factor = 10u128.checked_pow(places.checked_sub(self.places)?)?;
        self.digits.checked_mul(factor)?.try_into().ok()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mut digits, mut places } = *self;
        while places > 0 && digits % 10 == 0 {
            digits /= 10;
            places -= 1;
        }
        let one = 10u128.saturating_pow(places);
        match places as usize {
            0 => write!(formatter, "{digits}"),
            width => write!(formatter, "{}.{:0width$}", digits / one, digits % one),
        }
    }
}
