//! Exact decimal numbers, as whole units of a power of ten.

use std::fmt::{self, Display};

/// The number `units / 10^scale`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaled {
    pub(super) units: i128,
    pub(super) scale: i32,
}

impl Scaled {
    /// Reads `-12.50` or `1.25e1`. `None` if it is no number, or has more than 38 digits.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = match text.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = digits.strip_prefix(['-', '+']).unwrap_or(digits);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let append =
            |units: i128, digit: char| units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into());
        let units = whole.chars().chain(fraction.chars()).try_fold(0, append)?;
        let scale = i32::try_from(fraction.len()).ok()? - i32::from(exponent);
        Some(Self { units: if digits.starts_with('-') { -units } else { units }, scale })
    }

    /// The number in units of `scale`, rounded down, and whether nothing was cut off. `None` if it is too large.
    #[inline]
    pub(super) fn floor(self, scale: i32) -> Option<(i128, bool)> {
        if scale == self.scale || self.units == 0 {
            return Some((self.units, true));
        }
        match (10_i128.checked_pow(scale.abs_diff(self.scale)), scale > self.scale) {
            (factor, true) => Some((self.units.checked_mul(factor?)?, true)),
            (Some(factor), false) => Some((self.units.div_euclid(factor), self.units % factor == 0)),
            (None, false) => Some((-i128::from(self.units < 0), false)),
        }
    }

    /// The units of a column `decimal(precision,scale)`, if the number fits it without rounding.
    #[inline]
    pub(super) fn exactly(self, precision: u8, scale: i32) -> Option<i128> {
        let (units, is_exact) = self.floor(scale)?;
        (is_exact && units.unsigned_abs() < 10_u128.pow(precision.into())).then_some(units)
    }

    /// The nearest float.
    #[inline]
    pub(super) fn to_f64(self) -> f64 {
        match (i64::try_from(self.units), self.scale) {
            // Both are exact as floats, so only the division rounds.
            (Ok(units), 0..=18) if units.unsigned_abs() < 1 << 53 => {
                units as f64 / 10_i64.pow(self.scale as u32) as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }
}

impl Display for Scaled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = itoa::Buffer::new();
        let (digits, places) = (buffer.format(self.units.unsigned_abs()), self.scale.unsigned_abs() as usize);
        let sign = if self.units < 0 { "-" } else { "" };
        if self.scale <= 0 {
            return write!(f, "{sign}{digits}{:0<places$}", "");
        }
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        write!(f, "{sign}{whole:0>1}.{fraction:0>places$}")
    }
}

#[test]
fn numbers_are_read_and_printed_exactly() {
    let cents = |text| Scaled::parse(text)?.exactly(5, 2).map(|units| Scaled { units, scale: 2 }.to_string());
    for (text, printed) in [("12.5", "12.50"), ("-.05", "-0.05"), ("1e2", "100.00"), ("+7.2500", "7.25")] {
        assert_eq!(cents(text).as_deref(), Some(printed));
    }
    assert_eq!(
        ["", "-", ".", "1.005", "1000", "1,5", "--1", "1e99", "1e-99"].map(cents),
        [const { None }; 9]
    );
    assert_eq!(Scaled::parse("-2.5").unwrap().floor(0), Some((-3, false)));
    assert_eq!(Scaled { units: 1999, scale: 2 }.to_f64(), 19.99);
}
