//! Bounding entity expansion before the parser performs it.

/// The parser follows at most this many references for each one in the document's body.
const REFERENCES_FOLLOWED: usize = 256;
const MAX_ENTITIES: usize = 1000;

/// An upper bound on the bytes that the entities declared in `text` can add to it.
///
/// The parser stops loops and deep nesting, but not one long entity that is used very often.
pub(super) fn expansion_bound(text: &str) -> usize {
    let (mut count, mut longest, mut is_nested) = (0, 0, false);
    for (start, _) in text.match_indices("<!ENTITY") {
        let Some(value) = first_quoted(&text[start..]) else { break };
        count += 1;
        longest = longest.max(value.len());
        is_nested |= value.contains('&');
        if count > MAX_ENTITIES {
            return usize::MAX;
        }
    }
    let references =
        text.matches('&').count().saturating_mul(if is_nested { REFERENCES_FOLLOWED } else { 1 });
    // Each reference also costs a search through the declarations.
    references.saturating_mul(longest.max(count))
}

fn first_quoted(text: &str) -> Option<&str> {
    let (quote, rest) = text[text.find(['"', '\''])?..].split_at(1);
    rest.split(quote).next()
}
