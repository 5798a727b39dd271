//! Avro's schemas, and the columns that they stand for.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use serde_json::{Value, json};

use crate::library::table::columns::column::{mark, marked};
use crate::library::table::columns::ddl::{list_of, map_of};
use crate::library::table::columns::from_json::DEFAULT;

/// How a value is coded.
#[derive(Clone, Debug)]
#[repr(u8)]
pub(super) enum Node {
    Null,
    Boolean,
    /// An `int` too.
    Long,
    Float,
    Double,
    /// A `string` too.
    Bytes,
    Fixed(usize),
    Enum(Arc<[String]>),
    Array(Arc<Node>),
    Map(Arc<Node>),
    Record(Arc<[Node]>),
    /// A union of null, which has this index, and one other type.
    Optional(i64, Arc<Node>),
    Union(Arc<[Node]>),
    /// A record inside itself, by its full name.
    Recursive(Arc<str>),
}

pub(crate) struct Schema {
    pub(crate) json: String,
    pub(crate) columns: Fields,
    pub(super) nodes: Arc<[Node]>,
    /// The records, enums and fixed types by their full names.
    pub(super) named: HashMap<String, (Node, Field)>,
}

impl Schema {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        let mut schema =
            Self { json: json.into(), columns: Fields::empty(), nodes: Arc::new([]), named: HashMap::new() };
        let (node, field) = schema.node(&serde_json::from_str(json)?, "")?;
        (schema.nodes, schema.columns) = match (node, field.data_type()) {
            (Node::Record(nodes), DataType::Struct(columns)) => (nodes, columns.clone()),
            (node, _) => ([node].into(), vec![field.with_name("value")].into()),
        };
        Ok(schema)
    }

    /// The schema of a file with these columns.
    pub(crate) fn of(columns: &Fields) -> Result<Self> {
        Self::parse(&record_json(columns, &mut 0)?.to_string())
    }

    fn node(&mut self, json: &Value, namespace: &str) -> Result<(Node, Field)> {
        let name = match (json, &json["type"]) {
            (Value::Array(branches), _) => return self.union(branches, namespace),
            (Value::String(name), _) | (_, Value::String(name)) => name.as_str(),
            (_, Value::Null) => bail!("{json} is no type"),
            (_, inner) => return self.node(inner, namespace),
        };
        let logical = json["logicalType"].as_str().unwrap_or_default();
        let bytes = match (logical, json["precision"].as_u64(), json["scale"].as_u64().unwrap_or(0)) {
            ("decimal", Some(digits @ 1..), scale @ ..=38) if scale <= digits => {
                DataType::Decimal128(digits.min(38) as u8, scale as i8)
            }
            _ => DataType::Binary,
        };
        let (node, data_type) = match name {
            "null" => return Ok((Node::Null, Field::new("", DataType::Null, true))),
            "boolean" => (Node::Boolean, DataType::Boolean),
            "int" | "long" => (Node::Long, integer_type(name, logical)),
            "float" => (Node::Float, DataType::Float32),
            "double" => (Node::Double, DataType::Float64),
            "string" => (Node::Bytes, DataType::Utf8),
            "bytes" => (Node::Bytes, bytes),
            "array" => self
                .node(&json["items"], namespace)
                .map(|(node, item)| (Node::Array(node.into()), list_of(item)))?,
            "map" => {
                let (node, value) = self.node(&json["values"], namespace)?;
                (Node::Map(node.into()), map_of(DataType::Utf8, value))
            }
            "record" | "error" | "enum" | "fixed" => return self.define(name, json, namespace, bytes),
            _ => {
                let known = self.named.get(&full_name(name, namespace)).or_else(|| self.named.get(name));
                return known.cloned().with_context(|| format!("the type {name} is not defined"));
            }
        };
        Ok((node, Field::new("", data_type, false)))
    }

    fn define(
        &mut self,
        kind: &str,
        json: &Value,
        namespace: &str,
        bytes: DataType,
    ) -> Result<(Node, Field)> {
        let name = json["name"].as_str().with_context(|| format!("a {kind} has no name"))?;
        let name = full_name(name, json["namespace"].as_str().unwrap_or(namespace));
        let (node, data_type) = match kind {
            "fixed" => (
                Node::Fixed(json["size"].as_u64().with_context(|| format!("{name} has no size"))? as usize),
                bytes,
            ),
            "enum" => (Node::Enum(serde_json::from_value(json["symbols"].clone())?), DataType::Utf8),
            _ => {
                let placeholder = marked(Field::new("", DataType::Boolean, false), mark::RECURSIVE);
                self.named.insert(name.clone(), (Node::Recursive(name.as_str().into()), placeholder));
                let (mut nodes, mut fields) = (Vec::new(), Vec::new());
                for member in json["fields"].as_array().with_context(|| format!("{name} has no fields"))? {
                    let (node, mut field) =
                        self.node(&member["type"], name.rsplit_once('.').map_or("", |(space, _)| space))?;
                    if let Some(default) = member.get("default").filter(|default| !default.is_null()) {
                        field.metadata_mut().insert(DEFAULT.into(), default.to_string());
                    }
                    nodes.push(node);
                    fields.push(field.with_name(member["name"].as_str().context("a field has no name")?));
                }
                (Node::Record(nodes.into()), DataType::Struct(fields.into()))
            }
        };
        let defined = (node, Field::new("", data_type, false));
        self.named.insert(name, defined.clone());
        Ok(defined)
    }

    fn union(&mut self, branches: &[Value], namespace: &str) -> Result<(Node, Field)> {
        let branches =
            branches.iter().map(|branch| self.node(branch, namespace)).collect::<Result<Vec<_>>>()?;
        if let [(Node::Null, _), (node, field)] | [(node, field), (Node::Null, _)] = &branches[..] {
            let null = i64::from(!matches!(branches[0].0, Node::Null));
            return Ok((Node::Optional(null, node.clone().into()), field.clone().with_nullable(true)));
        }
        let (nodes, fields): (Vec<_>, Vec<_>) =
            branches.into_iter().map(|(node, field)| (node, field.with_nullable(true))).unzip();
        Ok((Node::Union(nodes.into()), marked(Field::new_struct("", fields, true), mark::UNION)))
    }
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

fn integer_type(name: &str, logical: &str) -> DataType {
    let zone = (!logical.starts_with("local-")).then(|| "UTC".into());
    match (name, logical.trim_start_matches("local-")) {
        ("int", "date") => DataType::Date32,
        ("int", "time-millis") => DataType::Time32(TimeUnit::Millisecond),
        ("int", _) => DataType::Int32,
        (_, "time-micros") => DataType::Time64(TimeUnit::Microsecond),
        (_, "timestamp-millis") => DataType::Timestamp(TimeUnit::Millisecond, zone),
        (_, "timestamp-micros") => DataType::Timestamp(TimeUnit::Microsecond, zone),
        (_, "timestamp-nanos") => DataType::Timestamp(TimeUnit::Nanosecond, zone),
        _ => DataType::Int64,
    }
}

/// Each record needs a name of its own, so they are counted.
fn record_json(fields: &Fields, records: &mut usize) -> Result<Value> {
    let name = if *records == 0 { "Row".into() } else { format!("Struct{records}") };
    *records += 1;
    let mut members = Vec::new();
    for field in fields {
        let name = field.name();
        let is_legal = !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        ensure!(is_legal, "Avro cannot name a column {name:?}: use letters, digits and _");
        let kind = type_json(field, records).with_context(|| format!("column {name}"))?;
        let mut member = json!({"name": name, "type": kind});
        if field.is_nullable() {
            member["default"] = Value::Null;
        }
        members.push(member);
    }
    Ok(json!({"type": "record", "name": name, "fields": members}))
}

fn type_json(field: &Field, records: &mut usize) -> Result<Value> {
    let plain = match field.data_type() {
        DataType::Boolean => json!("boolean"),
        DataType::Int8 | DataType::Int16 | DataType::Int32 => json!("int"),
        DataType::Int64 | DataType::UInt64 => json!("long"),
        DataType::Float32 => json!("float"),
        DataType::Float64 => json!("double"),
        DataType::Utf8 => json!("string"),
        DataType::Binary => json!("bytes"),
        DataType::Date32 => json!({"type": "int", "logicalType": "date"}),
        DataType::Timestamp(TimeUnit::Microsecond, zone) => {
            let logical = if zone.is_some() { "timestamp-micros" } else { "local-timestamp-micros" };
            json!({"type": "long", "logicalType": logical})
        }
        DataType::Decimal128(digits, scale) => {
            json!({"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": scale})
        }
        DataType::List(item) => json!({"type": "array", "items": type_json(item, records)?}),
        DataType::Map(entry, _) => match entry.data_type() {
            DataType::Struct(parts) if *parts[0].data_type() == DataType::Utf8 => {
                json!({"type": "map", "values": type_json(&parts[1], records)?})
            }
            _ => bail!("the keys of Avro's maps must be strings"),
        },
        DataType::Struct(fields) => record_json(fields, records)?,
        other => bail!("Avro has no type for {other}"),
    };
    Ok(if field.is_nullable() { json!(["null", plain]) } else { plain })
}
