//! Reads a Parquet file's footer, and chooses the row groups of a split.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_schema::{DataType, Field, Fields, Schema};
use mr_io::fs::ReadFile;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{LogicalType, SortOrder, Type as Physical};
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
    RowGroupMetaData,
};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::pages::Pages;
use crate::library::table::columns::column::{Column, map_leaves, mark, mark_of, marked};
use crate::library::table::condition::{Condition, Test};
use crate::library::table::read::source::{Decoder, Group, Groups, Source};
use crate::library::table::read::{Batches, Scan, Table};

struct Footer {
    metadata: ArrowReaderMetadata,
    columns: Fields,
}

pub(crate) fn open(file: Box<dyn ReadFile>) -> Result<Arc<dyn Table>> {
    let source = Source::new(file);
    source.decode(|| Ok(Arc::new(Footer::read(&source)?) as _))
}

impl Footer {
    fn read(source: &Source) -> Result<Self> {
        let tail = source.read(source.size.saturating_sub(8), 8)?;
        ensure!(!tail.ends_with(b"PARE"), "it is encrypted");
        ensure!(tail.ends_with(b"PAR1"), "it does not end with a Parquet footer");
        let length = u64::from(u32::from_le_bytes(tail[..4].try_into()?));
        ensure!(length + 12 <= source.size, "its footer claims {length} bytes, more than the file");
        let footer = source.read(source.size - 8 - length, length)?;

        let stored = ParquetMetaDataReader::decode_schema(&footer)?;
        let schema = SchemaDescriptor::new(int96_as_bytes(&stored.root_schema_ptr())?);
        let options = ParquetMetaDataOptions::new()
            .with_schema(Arc::new(schema))
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let metadata = ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?;
        let (file, groups) = (metadata.file_metadata().clone(), metadata.into_builder().take_row_groups());
        let is_inside = |group: &RowGroupMetaData| start_of(group) < source.size && group.num_rows() >= 0;
        ensure!(groups.iter().all(is_inside), "a row group lies outside the file");
        // Some writers leave the file's own count at zero, and the library would then decode nothing.
        let rows = groups.iter().map(RowGroupMetaData::num_rows).fold(0, i64::saturating_add);
        let (writer, orders) = (file.created_by().map(Into::into), file.column_orders().cloned());
        let file = FileMetaData::new(file.version(), rows, writer, None, file.schema_descr_ptr(), orders);
        let metadata = Arc::new(ParquetMetaData::new(file, groups));

        // Parquet's own types say all that a row needs, and have fewer cases than a writer's Arrow schema.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let plain = ArrowReaderMetadata::try_new(Arc::clone(&metadata), options)?;
        // Views point into the pages and the dictionary, so no string is copied.
        let mut as_view = |leaf: Field| {
            if *leaf.data_type() == DataType::Utf8 { leaf.with_data_type(DataType::Utf8View) } else { leaf }
        };
        let fields: Fields =
            plain.schema().fields().iter().map(|field| map_leaves(field, &mut as_view)).collect();
        let mut leaves = stored.columns().iter();
        let mut add_mark = |leaf| match leaves.next() {
            Some(stored) if stored.physical_type() == Physical::INT96 => marked(leaf, mark::INT96),
            Some(stored) if stored.logical_type_ref() == Some(&LogicalType::Uuid) => marked(leaf, mark::UUID),
            _ => leaf,
        };
        let columns = fields.iter().map(|field| map_leaves(field, &mut add_mark)).collect();
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        Ok(Self { metadata: ArrowReaderMetadata::try_new(metadata, options)?, columns })
    }

    fn groups(&self) -> &[RowGroupMetaData] {
        self.metadata.metadata().row_groups()
    }

    /// `None` if the statistics do not tell.
    fn may_pass(&self, group: &RowGroupMetaData, column: usize, condition: &Condition) -> Option<bool> {
        let field = &self.columns[column];
        let converter = StatisticsConverter::try_new(
            field.name(),
            self.metadata.schema(),
            self.metadata.parquet_schema(),
        )
        .ok()?;
        let chunk =
            group.column(converter.parquet_column_index().filter(|_| !field.data_type().is_nested())?);
        let statistics = chunk.statistics()?;
        let nulls = statistics.null_count_opt();
        match condition.test {
            Test::IsNull(true) => return Some(nulls? > 0),
            _ if nulls == Some(group.num_rows() as u64) => return Some(false),
            _ => {}
        }
        // Early writers compared everything as signed.
        let is_signed_number = chunk.column_descr().sort_order() == SortOrder::SIGNED
            && !matches!(chunk.column_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        if statistics.is_min_max_deprecated() && !is_signed_number || mark_of(field) == mark::INT96 {
            return None;
        }
        let (least, most) =
            (converter.row_group_mins([group]).ok()?, converter.row_group_maxes([group]).ok()?);
        Some(condition.may_pass(&Column::new(field, &least), &Column::new(field, &most)))
    }
}

impl Table for Footer {
    fn columns(&self) -> &Fields {
        &self.columns
    }

    fn starts(&self) -> Option<Vec<u64>> {
        Some(self.groups().iter().map(start_of).collect())
    }

    fn scan(self: Arc<Self>, file: Box<dyn ReadFile>, scan: Scan) -> Result<Box<dyn Batches>> {
        let source = Source::new(file);
        let is_wanted = |group: &Group| {
            let group = &self.groups()[group.index];
            let may_pass =
                |(column, condition): &(_, _)| self.may_pass(group, *column, condition) != Some(false);
            scan.range.contains(&start_of(group)) && scan.conditions.iter().all(may_pass)
        };
        let all = Group::all(self.groups().iter().map(|group| group.num_rows() as u64));
        let groups: Vec<_> = source.decode(|| Ok(all.filter(is_wanted).collect()))?;
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), scan.columns);
        Ok(Groups::new(source.clone(), groups.into_iter(), move |group| {
            let chunks = self.groups()[group.index].columns().iter().enumerate();
            let pages = Pages::new(
                source.clone(),
                chunks.filter(|(leaf, _)| mask.leaf_included(*leaf)).map(|(_, chunk)| chunk),
            );
            let batch_rows = group.batch_rows(pages.plain_bytes());
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(pages, self.metadata.clone());
            let reader = reader
                .with_row_groups(vec![group.index])
                .with_projection(mask.clone())
                .with_batch_size(batch_rows);
            Ok(Box::new(reader.build()?.map(|batch| Ok(batch?))) as Decoder)
        }))
    }
}

fn start_of(group: &RowGroupMetaData) -> u64 {
    group.columns().first().map_or(0, |chunk| chunk.data_page_offset() as u64)
}

/// The library would either drop an INT96's nanoseconds, or wrap a year such as 9999. Its bytes have both.
fn int96_as_bytes(node: &TypePtr) -> Result<TypePtr> {
    Ok(Arc::new(match &**node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(int96_as_bytes).collect::<Result<_>>()?,
        },
        Type::PrimitiveType { basic_info, physical_type: Physical::INT96, .. } => {
            let bytes = Type::primitive_type_builder(basic_info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            bytes.with_length(12).with_repetition(basic_info.repetition()).build()?
        }
        _ => return Ok(Arc::clone(node)),
    }))
}
