//! Sorting and partitioning by [`KeyFields`], as Hadoop's settings describe them.

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::Writable;

use crate::api::Partitioner;
use crate::library::key_field::KeyFields;

const SEPARATOR: &str = "mapreduce.map.output.key.field.separator";

/// Orders `Text` keys by the parts that [`OPTIONS`](Self::OPTIONS) lists, in the syntax of [`KeyFields`].
///
/// `mapreduce.map.output.key.field.separator` (a tab) lies between the fields.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// conf.set(KeyFieldBasedComparator::OPTIONS, "-k1,1 -k2,2nr");
/// conf.set(KeyFieldBasedPartitioner::OPTIONS, "-k1,1");
/// let order = KeyFieldBasedComparator::new(&conf)?;
/// let job = Job::builder(&conf, "largest first")
///     .input(TextInputFormat)
///     .mapper(map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| cx.write(line, ())))
///     .partitioner(KeyFieldBasedPartitioner::new(&conf)?)
///     .sort_by_bytes(move |key, out| order.write_sort_key(key, out))
///     .output(TextOutputFormat)
///     .build()?;
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct KeyFieldBasedComparator(Option<KeyFields>);

impl KeyFieldBasedComparator {
    /// The setting that lists the parts. Without it, whole keys are compared.
    pub const OPTIONS: &str = "mapreduce.partition.keycomparator.options";

    /// Reads the settings.
    pub fn new(conf: &Configuration) -> Result<Self> {
        let options = conf.get_trimmed(Self::OPTIONS)?.filter(|options| !options.is_empty());
        Ok(Self(options.map(|options| parse(conf, &options, Self::OPTIONS)).transpose()?))
    }

    /// Whether it looks at parts of keys, so that keys which differ can tie.
    pub fn has_options(&self) -> bool {
        self.0.is_some()
    }

    /// Appends bytes that sort as `key` does, for [`Stages::sort_by_bytes`](crate::Stages::sort_by_bytes).
    #[inline]
    pub fn write_sort_key(&self, key: &[u8], out: &mut Vec<u8>) {
        match &self.0 {
            Some(fields) => fields.write_sort_key(key, out),
            None => out.extend_from_slice(key),
        }
    }
}

/// Partitions by the parts of the printed key that [`OPTIONS`](Self::OPTIONS) lists.
///
/// [`KeyFieldBasedComparator`] has an example.
#[derive(Clone, Debug)]
pub struct KeyFieldBasedPartitioner {
    fields: KeyFields,
    printed: Vec<u8>,
}

impl KeyFieldBasedPartitioner {
    /// The setting that lists the parts, in the syntax of [`KeyFields`].
    pub const OPTIONS: &str = "mapreduce.partition.keypartitioner.options";
    /// An older setting, which wins: `N` there means `-k1,N`.
    pub const LEADING_FIELDS: &str = "num.key.fields.for.partition";

    /// Reads the settings.
    pub fn new(conf: &Configuration) -> Result<Self> {
        let options = match conf.get_int(Self::LEADING_FIELDS, 0)? {
            count @ 1.. => format!("-k1,{count}"),
            _ if conf.contains(Self::LEADING_FIELDS) => String::new(),
            _ => conf.get_or(Self::OPTIONS, "")?,
        };
        Ok(Self { fields: parse(conf, &options, Self::OPTIONS)?, printed: Vec::new() })
    }
}

impl<K: Writable, V> Partitioner<K, V> for KeyFieldBasedPartitioner {
    fn partition(&mut self, key: &K, _: &V, partitions: usize) -> usize {
        self.printed.clear();
        key.print(&mut self.printed);
        self.fields.partition(&self.printed, partitions)
    }
}

fn parse(conf: &Configuration, options: &str, key: &'static str) -> Result<KeyFields> {
    KeyFields::parse(options, conf.get_or(SEPARATOR, "\t")?).context(key)
}
