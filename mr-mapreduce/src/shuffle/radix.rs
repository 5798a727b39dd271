//! A stable sort of records by key bytes, done on 128-bit entries that stand in for them.
//!
//! An entry is 11 bytes of the key, the number of key bytes left (12 for "more"), and the record's
//! offset. Entries that tie on an unfinished key are reloaded with the next bytes and sorted again.

use std::collections::VecDeque;
use std::ops::Range;

use mr_io::simd::load_prefix;

use super::dense_sort;
use super::memory::prefetch;
use super::order::common_prefix;
use super::record::key_at;

pub(crate) type Entry = u128;

pub(super) const WINDOW: usize = 11;
pub(super) const UNFINISHED: u8 = WINDOW as u8 + 1;
const REPEAT: u8 = 0xff;
/// Up to this size a comparison sort beats another radix pass.
const SMALL: usize = 48;
/// How many ties ahead their records are prefetched.
const TIES_AHEAD: usize = 6;
/// From this size on, the tables of a dense sort pay for themselves.
const LARGE: usize = 1 << 14;
const WORTH_SKIPPING: usize = 3;
const MAX_DIGIT_BITS: u32 = 12;

#[inline(always)]
pub(crate) fn entry(key_rest: &[u8], offset: u32) -> Entry {
    let window = load_prefix(key_rest).swap_bytes() >> 40 << 40;
    window | (key_rest.len().min(WINDOW + 1) as u128) << 32 | u128::from(offset)
}

#[inline(always)]
pub(crate) fn offset(entry: Entry) -> usize {
    entry as u32 as usize
}

/// After sorting: whether this entry's key equals the one before it.
#[inline(always)]
pub(crate) fn is_repeat(entry: Entry) -> bool {
    (entry >> 32) as u8 == REPEAT
}

#[inline(always)]
pub(crate) fn mark_repeat(entry: &mut Entry) {
    *entry |= u128::from(REPEAT) << 32;
}

/// Entries that agree in their first `depth` key bytes.
struct Tie {
    range: Range<u32>,
    depth: u32,
}

/// Sorts `entries`, which are in offset order, by their keys in `records`, and marks repeated keys.
pub(crate) fn sort(entries: &mut [Entry], spare: &mut [Entry], records: &[u8]) {
    let mut counts = Vec::new();
    let mut ties = VecDeque::from([Tie { range: 0..entries.len() as u32, depth: 0 }]);
    while let Some(Tie { range, depth }) = ties.pop_front() {
        if let Some(Tie { range, depth }) = ties.get(TIES_AHEAD) {
            for &entry in entries[range.start as usize..range.end as usize].iter().take(8) {
                prefetch(records.as_ptr().wrapping_add(offset(entry)));
                prefetch(records.as_ptr().wrapping_add(offset(entry) + *depth as usize + WINDOW));
            }
        }
        let group = &mut entries[range.start as usize..range.end as usize];
        let mut depth = depth as usize;
        if depth > 0 {
            reload(group, records, depth);
        }
        depth = skip_shared_bytes(group, records, depth);
        let spare = &mut spare[..range.len()];
        if group.len() >= LARGE && !group.is_sorted() && !has_dominant_key(group) {
            depth += dense_sort::sort(group, spare);
        } else {
            sort_entries(group, spare, &mut counts);
            depth += WINDOW;
        }
        mark_ties(group, |tie| {
            let range = range.start + tie.start as u32..range.start + tie.end as u32;
            ties.push_back(Tie { range, depth: depth as u32 });
        });
    }
}

/// Marks repeated keys, with no branch since they come at random, and reports the ties that are still open.
#[inline(always)]
fn mark_ties(group: &mut [Entry], mut open: impl FnMut(Range<usize>)) {
    let (mut before, mut at) = (group[0] >> 32, 1);
    while let Some(entry) = group.get_mut(at) {
        let is_tied = std::mem::replace(&mut before, *entry >> 32) == before;
        if is_tied & is_unfinished(*entry) {
            let end = at + group[at..].iter().take_while(|&entry| entry >> 32 == before).count();
            open(at - 1..end);
            at = end;
        } else {
            *entry |= Entry::from(u64::from(is_tied) * (u64::from(REPEAT) << 32));
            at += 1;
        }
    }
}

/// A dense sort moves every entry in every pass, where the other sets such a key aside in its first.
fn has_dominant_key(group: &[Entry]) -> bool {
    const SAMPLES: usize = 16;
    let sample = |number: usize| group[number * (group.len() / SAMPLES)] >> 32;
    (1..SAMPLES).filter(|&number| sample(number - 1) == sample(number)).count() >= SAMPLES / 2
}

#[inline(always)]
fn is_unfinished(entry: Entry) -> bool {
    (entry >> 32) as u8 == UNFINISHED
}

/// Moves the window past bytes that all the keys share, where that lets it hold more that tell them apart.
#[inline(always)]
fn skip_shared_bytes(group: &mut [Entry], records: &[u8], depth: usize) -> usize {
    let first = group[0];
    if group.len() <= SMALL && group.iter().any(|entry| (entry ^ first) >> 32 != 0)
        || group.iter().step_by(group.len() / 8 + 1).all(|&entry| !is_unfinished(entry))
    {
        return depth;
    }
    let (differing, shortest) = group.iter().fold((0, u8::MAX), |(bits, shortest), &entry| {
        (bits | entry ^ first, shortest.min((entry >> 32) as u8))
    });
    let mut shared = ((differing >> 40 << 40).leading_zeros() as usize / 8).min(shortest.into());
    if shared >= WINDOW {
        let mut rest = &key_at(records, offset(first))[depth..];
        for &other in &group[1..] {
            rest = &rest[..common_prefix(rest, &key_at(records, offset(other))[depth..])];
        }
        shared = rest.len();
    }
    if shared < WORTH_SKIPPING {
        return depth;
    }
    reload(group, records, depth + shared);
    depth + shared
}

#[inline(always)]
fn reload(group: &mut [Entry], records: &[u8], depth: usize) {
    for index in 0..group.len() {
        if let Some(&ahead) = group.get(index + 8) {
            prefetch(records.as_ptr().wrapping_add(offset(ahead)));
        }
        let at = offset(group[index]);
        group[index] = entry(&key_at(records, at)[depth..], at as u32);
    }
}

/// A most-significant-digit radix sort that skips the bits which all entries share.
fn sort_entries(entries: &mut [Entry], spare: &mut [Entry], counts: &mut Vec<u32>) {
    if entries.len() <= SMALL {
        return entries.sort_unstable();
    }
    // Equal keys are in offset order, so this also covers a bucket of them.
    if entries.is_sorted() {
        return;
    }
    let first = entries[0];
    let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ first)) >> 32;
    let top = 160 - differing.leading_zeros();
    let bits = (entries.len().ilog2() + 1).min(MAX_DIGIT_BITS).min(top - 32);
    let shift = top - bits;
    let digit = |entry: Entry| (entry >> shift) as usize & ((1 << bits) - 1);

    let base = counts.len();
    counts.resize(base + (1 << bits), 0);
    let ends = &mut counts[base..];
    entries.iter().for_each(|&entry| ends[digit(entry)] += 1);
    counts_to_starts(ends);
    for &entry in entries.iter() {
        let next = &mut ends[digit(entry)];
        spare[*next as usize] = entry;
        *next += 1;
    }
    entries.copy_from_slice(spare);

    let mut start = 0;
    for bucket in base..base + (1 << bits) {
        let end = counts[bucket] as usize;
        if end - start > 1 {
            sort_entries(&mut entries[start..end], &mut spare[start..end], counts);
        }
        start = end;
    }
    counts.truncate(base);
}

/// Replaces each count with the sum of those before it.
pub(crate) fn counts_to_starts(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shuffle::record;

    #[test]
    fn large_sorts_are_stable_and_mark_repeats_for_any_alphabet_and_length() {
        let mut random = fastrand::Rng::with_seed(1);
        let every_byte = Vec::from_iter(0..=u8::MAX);
        for (prefix, alphabet, lengths) in [
            ("", &b"\0\x01"[..], 0..30),
            ("", b"0123456789", 1..8),
            ("user", b"ab\0", 9..13),
            ("a prefix longer than the window", b"abcdefgh", 0..9),
            ("", &every_byte, 0..3),
            ("", &every_byte, 3..20),
        ] {
            let (mut records, mut entries) = (Vec::new(), Vec::new());
            for _ in 0..LARGE + 1000 {
                let mut key = Vec::from(prefix);
                key.extend(
                    (0..random.usize(lengths.clone())).map(|_| alphabet[random.usize(..alphabet.len())]),
                );
                entries.push(entry(&key, records.len() as u32));
                record::append(&mut records, &key, b"");
            }
            let mut expected = Vec::from_iter(entries.iter().map(|&entry| offset(entry)));
            expected.sort_by_key(|&at| key_at(&records, at));
            sort(&mut entries, &mut vec![0; expected.len()], &records);
            assert!(entries.iter().map(|&entry| offset(entry)).eq(expected), "{prefix} {lengths:?}");
            let key = |entry| key_at(&records, offset(entry));
            assert!(!is_repeat(entries[0]));
            assert!(entries.windows(2).all(|pair| is_repeat(pair[1]) == (key(pair[0]) == key(pair[1]))));
        }
    }
}
