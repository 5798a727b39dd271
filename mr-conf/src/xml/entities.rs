//! Bounding entity expansion before the parser performs it.

/// The parser follows at most this many references for each one in the document's body.
const REFERENCES_FOLLOWED: usize = 256;
const MAX_ENTITIES: usize = 1000;

/// An upper bound on the bytes that the entities declared in `text` can add to it.
///
/// The parser stops loops and deep nesting, but not one long entity that is used very often.
pub(super) fn expansion_bound(text: &str) -> usize {
    let (mut count, mut longest, mut is_nested) = (0, 0, false);
    for declaration in text.split("<!ENTITY").skip(1) {
        let Some(opening) = declaration.find(['"', '\'']) else { continue };
        let (quote, rest) = declaration[opening..].split_at(1);
        // A value that runs into the next `<!ENTITY` could be as long as the document.
        let value = rest.split_once(quote).map(|(value, _)| value);
        count += 1;
        longest = longest.max(value.unwrap_or(text).len());
        is_nested |= value.is_none_or(|value| value.contains('&'));
    }
    if count > MAX_ENTITIES {
        return usize::MAX;
    }
    let followed = if is_nested { REFERENCES_FOLLOWED } else { 1 };
    // Each reference also costs a search through the declarations.
    text.matches('&').count().saturating_mul(followed).saturating_mul(longest.max(count))
}
