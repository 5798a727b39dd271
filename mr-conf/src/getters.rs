//! Typed getters. Each expands variables first, and gives its default only for a key that is not set.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::parse::{self, Parsed, trim};
use crate::{Configuration, Error, IntegerRanges, Result};

impl Configuration {
    /// The value of `key`, or `default` as it is.
    pub fn get_or(&self, key: &str, default: &str) -> Result<String> {
        Ok(self.get(key)?.unwrap_or_else(|| default.to_owned()))
    }

    /// The value of `key`, which must be set.
    pub fn require(&self, key: &str) -> Result<String> {
        self.get(key)?.ok_or_else(|| Error::missing(key))
    }

    /// The value of `key` without the spaces and control characters around it.
    pub fn get_trimmed(&self, key: &str) -> Result<Option<String>> {
        Ok(self.get(key)?.map(|value| trim(&value).to_owned()))
    }

    /// `true` or `false`, in any case. A blank value gives `default`; anything else is an error.
    pub fn get_bool(&self, key: &str, default: bool) -> Result<bool> {
        self.get_with(key, default, |text| if text.is_empty() { Ok(default) } else { parse::boolean(text) })
    }

    /// A 32-bit integer, decimal or `0x` hexadecimal.
    pub fn get_int(&self, key: &str, default: i32) -> Result<i32> {
        self.get_with(key, default, parse::integer)
    }

    /// A 64-bit integer, decimal or `0x` hexadecimal.
    pub fn get_long(&self, key: &str, default: i64) -> Result<i64> {
        self.get_with(key, default, parse::integer)
    }

    /// A decimal floating-point number as Java writes it: `0.8`, `1e-3`, `0.5f`, `NaN`, `Infinity`.
    pub fn get_double(&self, key: &str, default: f64) -> Result<f64> {
        self.get_with(key, default, parse::double)
    }

    /// A size in bytes, with an optional suffix `k`, `m`, `g`, `t`, `p` or `e` for a power of 1024.
    ///
    /// ```
    /// let conf = mr_conf::Configuration::from_iter([("mr.memory", "256m")]);
    /// assert_eq!(conf.get_bytes("mr.memory", 0)?, 256 << 20);
    /// # Ok::<(), mr_conf::Error>(())
    /// ```
    pub fn get_bytes(&self, key: &str, default: u64) -> Result<u64> {
        self.get_with(key, default, |text| {
            u64::try_from(parse::bytes(text)?).map_err(|_| "a size that is not negative")
        })
    }

    /// Like [`get_bytes`](Self::get_bytes), for keys where a negative size has a meaning.
    pub fn get_signed_bytes(&self, key: &str, default: i64) -> Result<i64> {
        self.get_with(key, default, parse::bytes)
    }

    /// A time with a suffix `ns`, `us`, `ms`, `s`, `m`, `h` or `d`. A bare number is milliseconds.
    ///
    /// ```
    /// use std::time::Duration;
    /// let conf = mr_conf::Configuration::from_iter([("timeout", "10m")]);
    /// assert_eq!(conf.get_duration("timeout", Duration::ZERO)?, Duration::from_secs(600));
    /// # Ok::<(), mr_conf::Error>(())
    /// ```
    pub fn get_duration(&self, key: &str, default: Duration) -> Result<Duration> {
        self.get_with(key, default, parse::duration)
    }

    /// A time as a count of whole `unit`s, which is also what a bare number and `default` are.
    ///
    /// Unlike [`get_duration`](Self::get_duration) it may be negative. It saturates on overflow.
    ///
    /// # Panics
    /// If `unit` is zero.
    pub fn get_time_in(&self, key: &str, default: i64, unit: Duration) -> Result<i64> {
        assert!(!unit.is_zero(), "the unit of {key} must not be zero");
        self.get_with(key, default, |text| {
            let count = parse::nanoseconds(text, unit)? / unit.as_nanos().cast_signed();
            Ok(count.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
        })
    }

    /// The non-empty items between commas, untrimmed. An unset key has none.
    pub fn get_strings(&self, key: &str) -> Result<Vec<String>> {
        Ok(self.get_or(key, "")?.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    /// The items between commas or line breaks, trimmed. Empty items are kept, except at the end.
    pub fn get_trimmed_strings(&self, key: &str) -> Result<Vec<String>> {
        Ok(parse::list(&self.get_or(key, "")?).into_iter().map(str::to_owned).collect())
    }

    /// Like [`get_trimmed_strings`](Self::get_trimmed_strings), without empty or repeated items.
    pub fn get_distinct_strings(&self, key: &str) -> Result<Vec<String>> {
        let mut items = self.get_trimmed_strings(key)?;
        let mut seen = HashSet::new();
        items.retain(|item| !item.is_empty() && seen.insert(item.clone()));
        Ok(items)
    }

    /// Decimal integers between commas or line breaks.
    pub fn get_ints(&self, key: &str) -> Result<Vec<i32>> {
        self.get_with(key, Vec::new(), |text| {
            let numbers: Parsed<_> = parse::list(text).into_iter().map(parse::decimal).collect();
            numbers.map_err(|_| "32-bit whole numbers separated by commas")
        })
    }

    /// Ranges of numbers such as `0-2,7,9-`. An unset key has none.
    pub fn get_ranges(&self, key: &str) -> Result<IntegerRanges> {
        self.get_with(key, IntegerRanges::default(), IntegerRanges::parse)
    }

    /// The trimmed value of `key`, parsed by its type's [`FromStr`].
    pub fn get_parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        let parse = |text: String| text.parse().map_err(|error: T::Err| self.reject(key, error.to_string()));
        self.get_trimmed(key)?.map(parse).transpose()
    }

    fn get_with<T>(&self, key: &str, default: T, parse: impl FnOnce(&str) -> Parsed<T>) -> Result<T> {
        let Some(value) = self.get(key)? else { return Ok(default) };
        parse(trim(&value)).map_err(|expected| self.invalid(key, expected))
    }
}
