//! Dates and times as ISO 8601 text, in the Gregorian calendar.

use std::fmt::{self, Display};

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const MICROS_PER_DAY: i64 = 86_400_000_000;
/// The calendar repeats after 400 years, which lets any day be printed.
const DAYS_PER_CYCLE: i64 = 146_097;

/// Days since 1970.
pub(super) struct Day(pub(super) i64);

impl Day {
    pub(super) fn parse(text: &str) -> Option<i32> {
        Some(text.parse::<NaiveDate>().ok()?.to_epoch_days())
    }
}

impl Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let date = NaiveDate::from_epoch_days(self.0.rem_euclid(DAYS_PER_CYCLE) as i32).ok_or(fmt::Error)?;
        match i64::from(date.year()) + 400 * self.0.div_euclid(DAYS_PER_CYCLE) {
            year @ 0..=9999 => write!(f, "{year:04}")?,
            year => write!(f, "{year:+05}")?,
        }
        write!(f, "-{:02}-{:02}", date.month(), date.day())
    }
}

/// Nanoseconds since midnight.
pub(super) struct Clock(pub(super) i64);

impl Clock {
    pub(super) fn parse(text: &str) -> Option<i64> {
        let time: NaiveTime = text.parse().ok()?;
        Some(i64::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND + i64::from(time.nanosecond()))
    }
}

impl Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / NANOS_PER_SECOND;
        write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        match self.0 % NANOS_PER_SECOND {
            0 => Ok(()),
            nanos if nanos % 1_000_000 == 0 => write!(f, ".{:03}", nanos / 1_000_000),
            nanos if nanos % 1000 == 0 => write!(f, ".{:06}", nanos / 1000),
            nanos => write!(f, ".{nanos:09}"),
        }
    }
}

/// Microseconds since 1970, and up to 999 nanoseconds more.
pub(super) struct Moment {
    pub(super) micros: i64,
    pub(super) nanos: u16,
    pub(super) is_utc: bool,
}

impl Moment {
    /// Nanoseconds since 1970. A time without an offset is taken as UTC, and a date as its midnight.
    pub(super) fn parse(text: &str) -> Option<i128> {
        let time = (text.parse::<DateTime<chrono::FixedOffset>>().map(|time| time.naive_utc()))
            .or_else(|_| text.parse::<NaiveDateTime>())
            .or_else(|_| NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f"))
            .or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from));
        let time = time.ok()?.and_utc();
        Some(i128::from(time.timestamp()) * i128::from(NANOS_PER_SECOND) + i128::from(time.nanosecond()))
    }
}

impl Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = Clock(self.micros.rem_euclid(MICROS_PER_DAY) * 1000 + i64::from(self.nanos));
        let zone = if self.is_utc { "Z" } else { "" };
        write!(f, "{}T{clock}{zone}", Day(self.micros.div_euclid(MICROS_PER_DAY)))
    }
}

#[test]
fn times_print_and_parse() {
    let days = [-719_162, -1, 20_822, 2_932_897].map(|days| Day(days).to_string());
    assert_eq!(days, ["0001-01-01", "1969-12-31", "2027-01-04", "+10000-01-01"]);
    assert_eq!(Moment { micros: -1, nanos: 5, is_utc: true }.to_string(), "1969-12-31T23:59:59.999999005Z");
    for text in ["1970-01-02", "1970-01-02 00:00:00", "1970-01-02T00:00:00.0", "1970-01-02T01:00:00+01:00"] {
        assert_eq!(Moment::parse(text), Some(86_400_000_000_000), "{text}");
    }
    assert_eq!(Day::parse("2027-02-30"), None);
}
