//! `cdclient.fdb`, the client's database: hash tables of rows, linked by file offsets.

use bytemuck::{Pod, Zeroable};

use super::bytes::{Put, Reader};
use super::{Malformed, malformed, text};

/// The link that ends a bucket's chain of rows.
const END: u32 = u32::MAX;
/// Rows may share strings, so the text read is bounded apart from the file's size.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// What a row takes at the least: its link, its array and one field.
const MIN_ROW_BYTES: usize = size_of::<RowLink>() + size_of::<Array>() + size_of::<Field>();

/// The types of fields. Strings and 64-bit numbers are stored elsewhere, at the field's value.
mod kind {
    pub const NULL: u32 = 0;
    pub const INT32: u32 = 1;
    pub const UINT32: u32 = 2;
    pub const STRING: u32 = 4;
    pub const BOOLEAN: u32 = 5;
    pub const INT64: u32 = 6;
    pub const UINT64: u32 = 7;
    pub const LONG_STRING: u32 = 8;
}

/// Other types than these read as `Null`; nothing that we need has them.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
}

pub type Row = Vec<Value>;

/// The file starts with an array of [`TableEntry`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Array {
    count: u32,
    items_at: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TableEntry {
    description_at: u32,
    /// An [`Array`] of each bucket's first link.
    buckets_at: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Description {
    column_count: u32,
    name_at: u32,
    columns_at: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Column {
    kind: u32,
    name_at: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowLink {
    /// An [`Array`] of [`Field`].
    fields_at: u32,
    next_at: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Field {
    kind: u32,
    value: u32,
}

/// The given columns of each row of a table. Names match in any letter case.
pub fn select(bytes: &[u8], table: &str, columns: &[&str]) -> Result<Vec<Row>, Malformed> {
    let mut file = FileReader {
        bytes,
        text_budget: MAX_TEXT_BYTES,
    };
    for entry in file.array::<TableEntry>(0)? {
        let description: Description = file.get(entry.description_at)?;
        if !file.text(description.name_at)?.eq_ignore_ascii_case(table) {
            continue;
        }
        let names = file.column_names(&description)?;
        let mut positions = Vec::new();
        for wanted in columns {
            let position = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(wanted));
            let Some(position) = position else {
                malformed!("the table {table} has no column {wanted}")
            };
            positions.push(position);
        }
        return file.rows(&entry, &positions);
    }
    malformed!("it has no table {table}")
}

struct FileReader<'a> {
    bytes: &'a [u8],
    text_budget: usize,
}

impl FileReader<'_> {
    fn get<T: Pod>(&self, offset: u32) -> Result<T, Malformed> {
        Reader::at(self.bytes, offset as usize).get()
    }

    /// The items of the [`Array`] at `offset`.
    fn array<T: Pod>(&self, offset: u32) -> Result<Vec<T>, Malformed> {
        let array: Array = self.get(offset)?;
        Reader::at(self.bytes, array.items_at as usize).array(array.count as usize)
    }

    fn text(&mut self, offset: u32) -> Result<String, Malformed> {
        let rest = Reader::at(self.bytes, offset as usize).rest();
        let within_budget = &rest[..rest.len().min(self.text_budget)];
        let Some(length) = within_budget.iter().position(|&byte| byte == 0) else {
            malformed!(
                "the string at byte {offset} has no end, or the table holds over {} MiB of text",
                MAX_TEXT_BYTES >> 20
            )
        };
        self.text_budget -= length;
        Ok(text::latin1(&rest[..length]))
    }

    fn column_names(&mut self, table: &Description) -> Result<Vec<String>, Malformed> {
        let mut reader = Reader::at(self.bytes, table.columns_at as usize);
        let columns: Vec<Column> = reader.array(table.column_count as usize)?;
        columns
            .iter()
            .map(|column| self.text(column.name_at))
            .collect()
    }

    fn rows(&mut self, table: &TableEntry, columns: &[usize]) -> Result<Vec<Row>, Malformed> {
        let most_rows_that_fit = self.bytes.len() / MIN_ROW_BYTES;
        let mut rows = Vec::new();
        for mut link_at in self.array::<u32>(table.buckets_at)? {
            while link_at != END {
                if rows.len() > most_rows_that_fit {
                    malformed!("its rows link in a cycle");
                }
                let link: RowLink = self.get(link_at)?;
                let fields: Array = self.get(link.fields_at)?;
                let values = columns.iter().map(|&column| self.value(fields, column));
                rows.push(values.collect::<Result<Row, _>>()?);
                link_at = link.next_at;
            }
        }
        Ok(rows)
    }

    fn value(&mut self, fields: Array, column: usize) -> Result<Value, Malformed> {
        if column >= fields.count as usize {
            return Ok(Value::Null);
        }
        let field_at = fields.items_at as usize + column * size_of::<Field>();
        let field: Field = Reader::at(self.bytes, field_at).get()?;
        Ok(match field.kind {
            kind::INT32 => Value::Integer(field.value.cast_signed().into()),
            kind::UINT32 | kind::BOOLEAN => Value::Integer(field.value.into()),
            kind::STRING | kind::LONG_STRING => Value::Text(self.text(field.value)?),
            kind::INT64 | kind::UINT64 => Value::Integer(self.get(field.value)?),
            _ => Value::Null,
        })
    }
}

pub struct Table<'a> {
    pub name: &'a str,
    pub columns: &'a [&'a str],
    pub rows: Vec<Row>,
}

/// Writes each table as one hash bucket. Text must be ASCII and integers must fit 32 bits.
pub fn write(tables: &[Table]) -> Vec<u8> {
    let mut file = FileWriter {
        bytes: vec![0; size_of::<Array>()],
    };
    let entries: Vec<TableEntry> = tables.iter().map(|table| file.table(table)).collect();
    let header = Array {
        count: entries.len() as u32,
        items_at: file.append(&entries),
    };
    file.bytes[..size_of::<Array>()].copy_from_slice(bytemuck::bytes_of(&header));
    file.bytes
}

/// A method that returns a number returns the offset of what it has appended.
struct FileWriter {
    bytes: Vec<u8>,
}

impl FileWriter {
    fn table(&mut self, table: &Table) -> TableEntry {
        // A link holds the offset of the next, so the chain is written from its end.
        let mut next_at = END;
        for row in table.rows.iter().rev() {
            let fields: Vec<Field> = row.iter().map(|value| self.field(value)).collect();
            let fields_at = self.array(&fields);
            next_at = self.append(&[RowLink { fields_at, next_at }]);
        }
        let buckets_at = self.array(&[next_at]);

        let mut columns = Vec::new();
        for name in table.columns {
            // Each field has a type of its own, and readers go by that.
            columns.push(Column {
                kind: kind::INT32,
                name_at: self.text(name),
            });
        }
        let description = Description {
            column_count: columns.len() as u32,
            name_at: self.text(table.name),
            columns_at: self.append(&columns),
        };
        TableEntry {
            description_at: self.append(&[description]),
            buckets_at,
        }
    }

    fn field(&mut self, value: &Value) -> Field {
        match value {
            Value::Null => Field {
                kind: kind::NULL,
                value: 0,
            },
            Value::Integer(number) => Field {
                kind: kind::INT32,
                value: *number as u32,
            },
            Value::Text(text) => Field {
                kind: kind::STRING,
                value: self.text(text),
            },
        }
    }

    fn text(&mut self, text: &str) -> u32 {
        let offset = self.append(text.as_bytes());
        self.bytes.push(0);
        offset
    }

    fn array<T: Pod>(&mut self, items: &[T]) -> u32 {
        let array = Array {
            count: items.len() as u32,
            items_at: self.append(items),
        };
        self.append(&[array])
    }

    fn append<T: Pod>(&mut self, values: &[T]) -> u32 {
        let offset = self.bytes.len() as u32;
        self.bytes.put_all(values);
        offset
    }
}
