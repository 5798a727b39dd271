//! Numbers as people read them.

/// `1,234,567`.
pub fn count(number: impl ToString) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for place in (first_digit + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// `1 map`, `2 maps`.
pub fn counted(number: impl ToString, noun: &str) -> String {
    let number = count(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `2.5 MB`.
pub fn bytes(bytes: u64) -> String {
    match bytes.max(1).ilog10() / 3 {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["kB", "MB", "GB", "TB", "PB", "EB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / 1000_f64.powi(power as i32))
        }
    }
}

/// `999 ms`, `1 min 1 s`.
pub fn duration(micros: u64) -> String {
    let seconds = micros / 1_000_000;
    match seconds {
        0 if micros < 10_000 => format!("{:.1} ms", micros as f64 / 1e3),
        0 => format!("{} ms", micros / 1000),
        1..60 => format!("{:.1} s", micros as f64 / 1e6),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// `part / whole`, or zero of nothing.
pub fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well_at_each_boundary() {
        assert_eq!(
            [0, 999, -999, 1000, -123_456, 1_234_567].map(count).join(" "),
            "0 999 -999 1,000 -123,456 1,234,567"
        );
        assert_eq!(
            [0, 999, 1000, 2_500_000, u64::MAX].map(bytes),
            ["0 B", "999 B", "1.0 kB", "2.5 MB", "18.4 EB"]
        );
        assert_eq!(
            [420, 999_999, 1_500_000, 61_000_000, 3_720_000_000].map(duration),
            ["0.4 ms", "999 ms", "1.5 s", "1 min 1 s", "1 h 2 min"]
        );
    }
}
