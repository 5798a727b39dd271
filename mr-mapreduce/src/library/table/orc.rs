//! ORC files, through the `orc-rust` crate.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::StringArray;
use arrow_schema::{DataType, Field, Fields, Schema};
use bytes::Bytes;
use mr_io::fs::ReadFile;
use orc_rust::array_decoder::NaiveStripeDecoder;
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::ChunkReader;
use orc_rust::reader::metadata::{FileMetadata, read_metadata};
use orc_rust::statistics::TypeStatistics;
use orc_rust::stripe::{Stripe, StripeMetadata};

use super::columns::column::{Column, Values, map_leaves, mark, marked};
use super::condition::{Condition, Test};
use super::number::Scaled;
use super::read::source::{Decoder, Group, Groups, Source};
use super::read::{Batches, Scan, Table};

struct Footer {
    metadata: FileMetadata,
    columns: Fields,
}

pub(super) fn open(file: Box<dyn ReadFile>) -> Result<Arc<dyn Table>> {
    let source = Source::new(file);
    source.decode(|| {
        let tail = source.read(source.size.saturating_sub(4), 4)?;
        ensure!(tail.starts_with(b"ORC"), "it does not end with an ORC footer");
        let metadata = read_metadata(&mut source.clone())?;
        let is_inside = |stripe: &StripeMetadata| stripe.offset() < source.size;
        ensure!(metadata.stripe_metadatas().iter().all(is_inside), "a stripe lies outside the file");
        let mut widen = |leaf: Field| match leaf.data_type() {
            DataType::Timestamp(_, zone) => {
                let mark = if zone.is_some() { mark::NANOS_UTC } else { mark::NANOS };
                marked(leaf.with_data_type(DataType::Decimal128(38, 9)), mark)
            }
            _ => leaf,
        };
        let schema = metadata.root_data_type().create_arrow_schema(&HashMap::new());
        let columns = schema.fields().iter().map(|field| map_leaves(field, &mut widen)).collect();
        Ok(Arc::new(Footer { metadata, columns }) as _)
    })
}

impl Footer {
    /// The library's number for a column, which counts nested ones too.
    fn id_of(&self, column: usize) -> usize {
        self.metadata.root_data_type().children()[column].data_type().column_index()
    }

    /// `None` if the statistics do not tell.
    fn may_pass(&self, stripe: &StripeMetadata, column: usize, condition: &Condition) -> Option<bool> {
        let statistics = stripe.column_statistics().get(self.id_of(column))?;
        if condition.test == Test::IsNull(true) {
            return Some(statistics.number_of_values() < stripe.number_of_rows());
        }
        let bounds = match (statistics.type_statistics()?, self.columns[column].data_type()) {
            (&TypeStatistics::Integer { min, max, .. }, _) => {
                [min, max].map(|bound| Values::Int(vec![bound].into()))
            }
            (&TypeStatistics::Date { min, max }, _) => {
                [min, max].map(|bound| Values::Date(vec![bound].into()))
            }
            (&TypeStatistics::Double { min, max, .. }, DataType::Float32) => {
                [min, max].map(|bound| Values::Float(vec![bound as f32].into()))
            }
            (&TypeStatistics::Double { min, max, .. }, _) => {
                [min, max].map(|bound| Values::Double(vec![bound].into()))
            }
            // A writer may leave long strings out, which reads as empty.
            (TypeStatistics::String { lower_bound, upper_bound, .. }, _) if !upper_bound.is_empty() => {
                [lower_bound, upper_bound].map(|bound| Values::Text(StringArray::from(vec![bound.as_str()])))
            }
            (TypeStatistics::Decimal { min, max, .. }, &DataType::Decimal128(_, scale)) => {
                let scale = scale.into();
                let [min, max] = [min, max].map(|bound| Scaled::parse(bound)?.exactly(38, scale));
                [min?, max?].map(|units| Values::Decimal { units: vec![units].into(), scale })
            }
            _ => return None,
        };
        let [least, most] = bounds.map(|values| Column::of("", values));
        Some(condition.may_pass(&least, &most))
    }
}

impl Table for Footer {
    fn columns(&self) -> &Fields {
        &self.columns
    }

    fn starts(&self) -> Option<Vec<u64>> {
        Some(self.metadata.stripe_metadatas().iter().map(StripeMetadata::offset).collect())
    }

    fn scan(self: Arc<Self>, file: Box<dyn ReadFile>, scan: Scan) -> Result<Box<dyn Batches>> {
        let (mut source, stripes) = (Source::new(file), self.metadata.stripe_metadatas());
        let is_wanted = |group: &Group| {
            let stripe = &stripes[group.index];
            let may_pass =
                |(column, condition): &(_, _)| self.may_pass(stripe, *column, condition) != Some(false);
            scan.range.contains(&stripe.offset()) && scan.conditions.iter().all(may_pass)
        };
        let groups: Vec<_> =
            Group::all(stripes.iter().map(StripeMetadata::number_of_rows)).filter(is_wanted).collect();
        let root = self.metadata.root_data_type();
        let projected =
            root.project(&ProjectionMask::roots(root, scan.columns.iter().map(|&column| self.id_of(column))));
        let schema = Arc::new(Schema::new(Fields::from_iter(
            scan.columns.iter().map(|&column| Arc::clone(&self.columns[column])),
        )));
        Ok(Groups::new(source.clone(), groups.into_iter(), move |group| {
            let info = &self.metadata.stripe_metadatas()[group.index];
            let stripe = Stripe::new(&mut source, &self.metadata, &projected, info)?;
            let decoder =
                NaiveStripeDecoder::new(stripe, Arc::clone(&schema), group.batch_rows(info.data_length()))?;
            Ok(Box::new(decoder.map(|batch| Ok(batch?))) as Decoder)
        }))
    }
}

impl ChunkReader for Source {
    type T = io::Cursor<Bytes>;

    fn len(&self) -> u64 {
        self.size
    }

    fn get_read(&self, start: u64) -> io::Result<Self::T> {
        self.read(start, self.size.saturating_sub(start)).map(io::Cursor::new)
    }

    fn get_bytes(&self, start: u64, length: u64) -> io::Result<Bytes> {
        self.read(start, length)
    }
}
