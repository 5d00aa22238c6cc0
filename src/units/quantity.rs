//! Kubernetes quantities, and the whole units in which each resource is counted.

use std::fmt;
use std::str::FromStr;

use super::ParseError;
use super::decimal::Decimal;

/// The largest amount that a spec may hold, in the resource's unit.
pub const MAX_AMOUNT: u64 = 1_000_000_000_000_000;

const BINARY_SUFFIXES: [(&str, u32); 6] =
    [("Ei", 60), ("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];

/// What one step of an amount is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Millicore,
    Mebibyte,
    Whole,
}

impl Unit {
    fn thousandths(self) -> u128 {
        match self {
            Self::Millicore => 1,
            Self::Mebibyte => 1000 << 20,
            Self::Whole => 1000,
        }
    }

    pub fn quantity(self, amount: u64) -> Quantity {
        Quantity { thousandths: u128::from(amount) * self.thousandths(), binary: self == Self::Mebibyte }
    }

    /// An amount for people, to about four figures where the exact one would be long: `1.563Ti`.
    pub fn rounded(self, amount: u64) -> impl fmt::Display {
        let (step, suffix) = match self {
            Self::Whole => (1, ""),
            Self::Millicore => (1000, ""),
            Self::Mebibyte => match amount {
                0 => (1, ""),
                1..1024 => (1, "Mi"),
                _ if amount.is_multiple_of(1 << 20) || amount >= 10_000 << 10 => (1 << 20, "Ti"),
                _ => (1 << 10, "Gi"),
            },
        };
        let places = 3u32.saturating_sub((amount / step).checked_ilog10().unwrap_or(0));
        let step = u128::from(step);
        let digits = (u128::from(amount) * 10u128.pow(places) + step / 2) / step;
        fmt::from_fn(move |formatter| write!(formatter, "{}{suffix}", Decimal { digits, places }))
    }
}

/// A non-negative Kubernetes quantity, before it is known which resource it counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Quantity {
    thousandths: u128,
    /// Printed with a suffix such as `Gi` where one divides it.
    binary: bool,
}

impl Quantity {
    /// The amount, rounded down and held to the largest `u64`.
    pub fn amount(self, unit: Unit) -> u64 {
        (self.thousandths / unit.thousandths()).try_into().unwrap_or(u64::MAX)
    }

    pub fn amount_rounded_up(self, unit: Unit) -> u64 {
        self.thousandths.div_ceil(unit.thousandths()).try_into().unwrap_or(u64::MAX)
    }

    pub fn is_zero(self) -> bool {
        self.thousandths == 0
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.thousandths == other.thousandths
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.thousandths.cmp(&other.thousandths))
    }
}

impl std::hash::Hash for Quantity {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.thousandths.hash(state);
    }
}

impl FromStr for Quantity {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse(text.strip_prefix('+').unwrap_or(text))
            .ok_or_else(|| ParseError::new(text, "an amount such as 8, 500m or 16Gi"))
    }
}

fn parse(text: &str) -> Option<Quantity> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(end);
    let number = Decimal::parse(number)?;
    if let Some(&(_, shift)) = BINARY_SUFFIXES.iter().find(|(name, _)| *name == suffix) {
        // Kubernetes holds binary quantities to the largest `i64`.
        let thousandths = scale(number, 1 << shift, 0).min(i64::MAX as u128 * 1000);
        return Some(Quantity { thousandths, binary: true });
    }
    let exponent: i8 = match suffix {
        "n" => -9,
        "u" => -6,
        "m" => -3,
        "" => 0,
        "k" => 3,
        "M" => 6,
        "G" => 9,
        "T" => 12,
        "P" => 15,
        "E" => 18,
        _ => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
    };
    Some(Quantity { thousandths: scale(number, 1, exponent), binary: false })
}

/// Thousandths in `number × factor × 10^exponent`: rounded up, as Kubernetes does, and saturating.
fn scale(number: Decimal, factor: u128, exponent: i8) -> u128 {
    let digits = ethnum::U256::from(number.digits) * factor;
    let shift = i64::from(exponent) + 3 - i64::from(number.places);
    let power = ethnum::U256::new(10).saturating_pow(shift.unsigned_abs().min(70) as u32);
    let scaled = if shift >= 0 { digits.saturating_mul(power) } else { (digits + power - 1) / power };
    scaled.try_into().unwrap_or(u128::MAX)
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.thousandths.is_multiple_of(1000) {
            return write!(formatter, "{}m", self.thousandths);
        }
        let whole = self.thousandths / 1000;
        let fits = |(_, shift): &&(&str, u32)| self.binary && whole.trailing_zeros() >= *shift;
        match BINARY_SUFFIXES.iter().find(fits) {
            Some((suffix, shift)) if (1..=i64::MAX as u128).contains(&whole) => {
                write!(formatter, "{}{suffix}", whole >> shift)
            }
            _ => write!(formatter, "{whole}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_exactly() {
        for (text, unit, amount) in [
            ("100m", Unit::Millicore, 100),
            ("0.5", Unit::Millicore, 500),
            (".5", Unit::Millicore, 500),
            ("+2.", Unit::Millicore, 2000),
            ("1e3", Unit::Millicore, 1_000_000),
            ("0.0001", Unit::Millicore, 1),
            ("1.5Gi", Unit::Mebibyte, 1536),
            ("1G", Unit::Mebibyte, 953),
            ("5000000000", Unit::Mebibyte, 4768),
            ("2k", Unit::Whole, 2000),
        ] {
            assert_eq!(text.parse::<Quantity>().unwrap().amount(unit), amount, "{text}");
        }
    }

    #[test]
    fn a_huge_quantity_saturates_instead_of_wrapping() {
        for text in ["1E", "9e99", "99999999999999999999999999999999999999E"] {
            assert_eq!(text.parse::<Quantity>().unwrap().amount(Unit::Millicore), u64::MAX, "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", "-1", ".", "1.2.3", "4GB", "4 Gi", "Gi", "1e", "1e999", "１"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_printed_reads_back() {
        for unit in [Unit::Millicore, Unit::Mebibyte, Unit::Whole] {
            for amount in [0, 1, 1000, 1024, 1536, MAX_AMOUNT, 64 * MAX_AMOUNT] {
                let text = unit.quantity(amount).to_string();
                assert_eq!(text.parse::<Quantity>().unwrap().amount(unit), amount, "{text}");
            }
        }
        assert_eq!(Unit::Mebibyte.quantity(1280 << 10).to_string(), "1280Gi");
        assert_eq!(Unit::Millicore.quantity(1500).to_string(), "1500m");
    }

    #[test]
    fn rounds_to_four_figures_for_people() {
        assert_eq!(Unit::Millicore.rounded(33_334).to_string(), "33.33");
        assert_eq!(Unit::Millicore.rounded(1).to_string(), "0.001");
        assert_eq!(Unit::Mebibyte.rounded(1600 << 10).to_string(), "1600Gi");
        assert_eq!(Unit::Mebibyte.rounded(461_373).to_string(), "450.6Gi");
        assert_eq!(Unit::Mebibyte.rounded(2 << 20).to_string(), "2Ti");
        assert_eq!(Unit::Whole.rounded(123_456).to_string(), "123456");
    }
}
