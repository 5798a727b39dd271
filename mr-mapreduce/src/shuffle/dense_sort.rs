//! The first sort of many entries: on a number made of their leading bytes, with no branch on the data.
//!
//! Text uses few of a byte's values at any one place. So each place's bytes are numbered densely, and
//! as many places as fit form a mixed-radix code, which is sorted from its lowest digit up.
//!
//! ```text
//! keys     k1b  k0a  k2a     place 0 has {k}, place 1 has {0 1 2}, place 2 has {a b}
//! codes    3    0    4       2 * (number at place 1) + (number at place 2): three bits, not 24
//! ```

use super::radix::{Entry, UNFINISHED, WINDOW, counts_to_starts};

const DIGIT_BITS: u32 = 11;
const MAX_DIGITS: usize = 4;
/// Codes that cannot hold the whole window stop here: ties are rare enough by then.
const PARTIAL_CODE_BITS: u32 = 3 * DIGIT_BITS;
const LENGTH: usize = 4;

/// Sorts by the window's first bytes, and returns how many. Each entry's window is replaced by its code.
pub(super) fn sort(entries: &mut [Entry], spare: &mut [Entry]) -> usize {
    let code = Code::of(entries);
    match code.bits.div_ceil(DIGIT_BITS) {
        0..=2 => sort_by_digits::<2>(entries, spare, &code),
        3 => sort_by_digits::<3>(entries, spare, &code),
        _ => sort_by_digits::<MAX_DIGITS>(entries, spare, &code),
    }
    code.places
}

fn sort_by_digits<const DIGITS: usize>(entries: &mut [Entry], spare: &mut [Entry], code: &Code) {
    let bits = code.bits.div_ceil(DIGITS as u32);
    let mask = ((1 << bits) - 1) % (1 << DIGIT_BITS);
    let digit = |entry: Entry, place: usize| ((entry >> 64) as u64 >> (bits * place as u32)) as usize & mask;

    // The last pass must end in `entries`.
    let mut counts = [[0_u32; 1 << DIGIT_BITS]; DIGITS];
    for (entry, spare) in entries.iter_mut().zip(&mut *spare) {
        let coded = code.apply(entry);
        *if DIGITS % 2 == 1 { spare } else { entry } = coded;
        (0..DIGITS).for_each(|place| counts[place][digit(coded, place)] += 1);
    }
    let (mut from, mut to) = if DIGITS % 2 == 1 { (spare, entries) } else { (entries, spare) };
    for (place, counts) in counts.iter_mut().enumerate() {
        counts_to_starts(counts);
        for &entry in &*from {
            let next = &mut counts[digit(entry, place)];
            to[*next as usize] = entry;
            *next += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
}

struct Code {
    /// What each value of each of an entry's bytes adds to its code.
    terms: Vec<[u64; 256]>,
    places: usize,
    bits: u32,
}

impl Code {
    fn of(entries: &[Entry]) -> Self {
        let mut seen = [[false; 256]; 16];
        for entry in entries {
            let bytes = entry.to_le_bytes();
            (LENGTH..16).for_each(|at| seen[at][usize::from(bytes[at])] = true);
        }
        let radix = |at: usize| seen[at].iter().filter(|&&seen| seen).count() as u128;
        let lengths = |places: usize| {
            let longer = seen[LENGTH][places + 1..].contains(&true);
            seen[LENGTH][..=places].iter().filter(|&&seen| seen).count() as u128 + u128::from(longer)
        };
        let codes = |places: usize| (16 - places..16).map(radix).product::<u128>() * lengths(places);
        let places = match codes(WINDOW) <= 1 << (MAX_DIGITS as u32 * DIGIT_BITS) {
            true => WINDOW,
            false => (1..WINDOW).rfind(|&places| codes(places) <= 1 << PARTIAL_CODE_BITS).unwrap_or(1),
        };

        let (mut terms, mut weight) = (vec![[0; 256]; 16], 1);
        for at in [LENGTH].into_iter().chain(16 - places..16) {
            let mut term = 0;
            for value in 0..256 {
                terms[at][value] = term;
                term += weight * u64::from(seen[at][value] && (at != LENGTH || value <= places));
            }
            weight *= if at == LENGTH { lengths(places) } else { radix(at) } as u64;
        }
        Self { terms, places, bits: weight.next_power_of_two().ilog2() }
    }

    /// The entry with its code for a window.
    #[inline(always)]
    fn apply(&self, entry: &Entry) -> Entry {
        let (bytes, terms) = (entry.to_le_bytes(), &self.terms[..16]);
        let number: u64 = (LENGTH..16).map(|at| terms[at][usize::from(bytes[at])]).sum();
        let unfinished = u64::from(usize::from(bytes[LENGTH]) > self.places) * u64::from(UNFINISHED);
        Entry::from(number) << 64 | Entry::from(unfinished << 32 | u64::from(*entry as u32))
    }
}
