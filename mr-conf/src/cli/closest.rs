//! The answer to "did you mean".

/// The one of `names` that `typed` is most likely a slip for, if any is near enough.
///
/// Case and leading dashes do not count, and one character in three may be wrong.
///
/// ```
/// use mr_conf::closest_name;
///
/// assert_eq!(closest_name("-Maper", ["mapper", "reducer"]), Some("mapper"));
/// assert_eq!(closest_name("-i", ["io", "h"]), None);
/// ```
pub fn closest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.trim_start_matches('-').to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    scored.filter(|(slips, name)| *slips <= name.len().max(typed.len()) / 3).min().map(|(_, name)| name)
}
