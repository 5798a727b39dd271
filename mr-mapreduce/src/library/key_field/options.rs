//! Reads `sort`-style options.

use anyhow::{Context, Result, bail, ensure};

/// One `-k` option. The default is the whole key.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Key {
    pub(super) start: Position,
    /// Just past the last byte; byte zero here means the field's end.
    pub(super) end: Option<Position>,
    pub(super) numeric: bool,
    pub(super) reverse: bool,
}

/// A number of fields to skip, then a number of bytes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) field: usize,
    pub(super) byte: usize,
}

/// The parts that `options` name, of which there is always at least one.
pub(super) fn parse(options: &str) -> Result<Vec<Key>> {
    let (mut keys, mut global) = (Vec::new(), Key::default());
    let mut words = options.split_ascii_whitespace();
    while let Some(word) = words.next() {
        match (word, word.strip_prefix("-k")) {
            ("-n" | "-r" | "-nr" | "-rn", _) => _ = global.take_flags(word),
            ("-k", _) => keys.push(parse_key(words.next().context("-k needs a field number")?)?),
            (_, Some(key)) => keys.push(parse_key(key)?),
            (_, None) => bail!("{word:?} is not one of -k, -n and -r"),
        }
    }
    if keys.is_empty() {
        keys.push(global);
    }
    for key in keys.iter_mut().filter(|key| !key.numeric && !key.reverse) {
        (key.numeric, key.reverse) = (global.numeric, global.reverse);
    }
    Ok(keys)
}

fn parse_key(text: &str) -> Result<Key> {
    let mut key = Key::default();
    let mut position = |part| {
        parse_position(key.take_flags(part))
            .with_context(|| format!("-k{text} does not have the form -kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]]"))
    };
    let ((start_field, start_byte), (end_field, end_byte)) = match text.split_once(',') {
        Some((start, end)) => (position(start)?, position(end)?),
        None => (position(text)?, (0, None)),
    };
    ensure!(start_byte != Some(0), "-k{text} starts at byte 0, but bytes count from 1");
    // Hadoop reads field 0 as the first field at the start, and as the last at the end.
    key.start = Position { field: start_field.saturating_sub(1), byte: start_byte.unwrap_or(1) - 1 };
    key.end = end_field.checked_sub(1).map(|field| Position { field, byte: end_byte.unwrap_or(0) });
    Ok(key)
}

fn parse_position(text: &str) -> Option<(usize, Option<usize>)> {
    let number = |digits: &str| usize::try_from(digits.parse::<i32>().ok()?).ok();
    match text.split_once('.') {
        Some((field, byte)) => Some((number(field)?, Some(number(byte)?))),
        None => Some((number(text)?, None)),
    }
}

impl Key {
    /// Notes the letters that end `text`, and returns what comes before them.
    fn take_flags<'a>(&mut self, text: &'a str) -> &'a str {
        let (before, flags) = text.split_at(text.trim_end_matches(['n', 'r']).len());
        self.numeric |= flags.contains('n');
        self.reverse |= flags.contains('r');
        before
    }
}
