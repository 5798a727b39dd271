//! An input and an output that take the place of a job's own, when its stages' types are no longer known.

use std::any::{Any, type_name};
use std::sync::Arc;

use anyhow::{Context as _, Result};

use crate::api::{InputFormat, OutputFormat, RecordReader};
use crate::task::{JobContext, Split, Task};

pub(crate) struct Ends {
    /// `None` keeps the job's own.
    input: Option<(Box<dyn Any>, &'static str)>,
    output: (Box<dyn Any>, &'static str),
}

impl Ends {
    pub(crate) fn new<K: 'static, V: 'static, KO: 'static, VO: 'static>(
        input: Option<AnyInput<K, V>>,
        output: Arc<dyn OutputFormat<KO, VO>>,
    ) -> Self {
        let input = input.map(|input| (Box::new(input) as _, type_name::<(K, V)>()));
        Self { input, output: (Box::new(output), type_name::<(KO, VO)>()) }
    }

    pub(super) fn input<K: 'static, V: 'static>(&self) -> Result<Option<AnyInput<K, V>>> {
        let Some((input, given)) = &self.input else { return Ok(None) };
        let wrong = || format!("the job reads {} records, but is given {given}", type_name::<(K, V)>());
        let AnyInput(format) = input.downcast_ref().with_context(wrong)?;
        Ok(Some(AnyInput(Arc::clone(format))))
    }

    pub(super) fn output<K: 'static, V: 'static>(&self) -> Result<Arc<dyn OutputFormat<K, V>>> {
        let (output, expected) = &self.output;
        let wrong =
            || format!("the job writes {} records, but {expected} are expected", type_name::<(K, V)>());
        output.downcast_ref().cloned().with_context(wrong)
    }
}

/// An input format of which only the records' types are known.
pub(crate) struct AnyInput<K, V>(pub(crate) Arc<dyn InputFormat<Key = K, Value = V, Split = Split>>);

impl<K: Default + 'static, V: Default + 'static> InputFormat for AnyInput<K, V> {
    type Key = K;
    type Value = V;
    type Split = Split;

    fn splits(&self, job: &JobContext) -> Result<Vec<Split>> {
        self.0.splits(job)
    }

    fn record_reader(&self, split: &Split, task: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        self.0.record_reader(split, task)
    }
}
