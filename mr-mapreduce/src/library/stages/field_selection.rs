//! Stages that apply a [`FieldSelection`] from Hadoop's settings.

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::{AnyWritable, Text, Writable};

use crate::api::{Context, Mapper, Reducer, Values};
use crate::library::key_field::FieldSelection;

/// Emits the fields that `mapreduce.fieldsel.map.output.key.value.fields.spec` selects from each value.
///
/// `mapreduce.fieldsel.data.field.separator` (a tab) lies between the fields. [`FieldSelection`] has the syntax.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// conf.set("mapreduce.fieldsel.map.output.key.value.fields.spec", "2,0:1,3-");
/// conf.set("mapreduce.fieldsel.reduce.output.key.value.fields.spec", "0:2-");
/// let job = Job::builder(&conf, "cut")
///     .input(TextInputFormat)
///     .mapper(FieldSelectionMapper::new(&conf)?)
///     .reducer(FieldSelectionReducer::new(&conf)?)
///     .output(TextOutputFormat)
///     .build()?;
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct FieldSelectionMapper {
    selector: Selector,
    with_key: bool,
}

impl FieldSelectionMapper {
    /// Reads the settings.
    pub fn new(conf: &Configuration) -> Result<Self> {
        let selection = read(conf, "mapreduce.fieldsel.map.output.key.value.fields.spec")?;
        Ok(Self { selector: Selector::new(selection.for_mapper()), with_key: false })
    }

    /// Puts the input key before the value with nothing between, as Hadoop does for input other than plain text.
    #[must_use]
    pub fn with_input_key(self) -> Self {
        Self { with_key: true, ..self }
    }
}

impl<K: Writable, V: Writable> Mapper<K, V> for FieldSelectionMapper {
    type KeyOut = Text;
    type ValueOut = Text;

    fn map(&mut self, key: &K, value: &V, cx: &mut Context<Text, Text>) -> Result<()> {
        let Selector { selection, record, key: new_key, value: new_value } = &mut self.selector;
        record.clear();
        if self.with_key {
            key.print(record);
        }
        value.print(record);
        selection.select(record, new_key, new_value);
        cx.write(&*new_key, &*new_value)
    }
}

/// Emits the fields that `mapreduce.fieldsel.reduce.output.key.value.fields.spec` selects from each key
/// and value together.
///
/// Its keys and values are `Text`, or `NullWritable` on a side that selects nothing.
/// [`FieldSelectionMapper`] has an example.
#[derive(Clone, Debug)]
pub struct FieldSelectionReducer(Selector);

impl FieldSelectionReducer {
    /// Reads the settings.
    pub fn new(conf: &Configuration) -> Result<Self> {
        Ok(Self(Selector::new(read(conf, "mapreduce.fieldsel.reduce.output.key.value.fields.spec")?)))
    }
}

impl<K: mr_io::WritableComparable, V: Writable> Reducer<K, V> for FieldSelectionReducer {
    type KeyOut = AnyWritable;
    type ValueOut = AnyWritable;

    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<AnyWritable, AnyWritable>,
    ) -> Result<()> {
        let Selector { selection, record, key: new_key, value: new_value } = &mut self.0;
        record.clear();
        key.print(record);
        record.extend_from_slice(selection.separator());
        let key_length = record.len();
        while let Some(value) = values.next()? {
            record.truncate(key_length);
            value.print(record);
            selection.select(record, new_key, new_value);
            cx.write(
                Side(selection.has_key().then_some(new_key)),
                Side(selection.has_value().then_some(new_value)),
            )?;
        }
        Ok(())
    }
}

/// The selected fields, or `None` where none are asked for.
struct Side<'a>(Option<&'a Vec<u8>>);

impl crate::api::Datum<AnyWritable> for Side<'_> {
    fn resolve<'a>(&'a self, scratch: &'a mut AnyWritable) -> Result<&'a AnyWritable> {
        match (self.0, &mut *scratch) {
            (Some(fields), AnyWritable::Text(text)) => text.set(fields),
            (Some(fields), _) => *scratch = Text(fields.clone()).into(),
            (None, _) => *scratch = AnyWritable::default(),
        }
        Ok(scratch)
    }
}

/// A selection with the buffers that it reuses.
#[derive(Clone, Debug)]
struct Selector {
    selection: FieldSelection,
    record: Vec<u8>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Selector {
    fn new(selection: FieldSelection) -> Self {
        Self { selection, record: Vec::new(), key: Vec::new(), value: Vec::new() }
    }
}

fn read(conf: &Configuration, key: &'static str) -> Result<FieldSelection> {
    let separator = conf.get_or("mapreduce.fieldsel.data.field.separator", "\t")?;
    FieldSelection::parse(&conf.get_or(key, "0-:")?, separator).context(key)
}
