//! What `wordmean`, `wordmedian` and `wordstandarddeviation` share.

use std::collections::BTreeMap;
use std::str::FromStr;

use mr_mapreduce::io::java::decode_utf8;
use mr_mapreduce::prelude::*;

/// The length of each word in UTF-16 units, as Java counts it.
#[inline]
pub(crate) fn word_lengths(line: &Text) -> impl Iterator<Item = i64> {
    let is_ascii = line.is_ascii();
    line.words()
        .map(move |word| if is_ascii { word.len() } else { decode_utf8(word).encode_utf16().count() } as i64)
}

/// The total of each key that the finished job of `conf` wrote, from all its part files.
pub(crate) fn read_totals<K>(conf: &Configuration) -> Result<BTreeMap<K, i64>>
where
    K: Ord + FromStr<Err: Into<Error>>,
{
    let separator = conf.get_or("mapreduce.output.textoutputformat.separator", "\t")?;
    let mut output = conf.clone();
    output.unset("textinputformat.record.delimiter");
    let files = file_systems(conf)?.list(&output_path(conf)?)?;
    let mut totals = BTreeMap::new();
    for file in files.iter().filter(|file| file.len > 0) {
        set_input_path(&mut output, &file.path);
        read_input(&output, &TextInputFormat, |_, line| {
            let (key, total) = line.to_str()?.split_once(&separator).context("a total has no key")?;
            *totals.entry(key.parse().map_err(Into::into)?).or_default() += total.parse::<i64>()?;
            Ok(())
        })?;
    }
    Ok(totals)
}
