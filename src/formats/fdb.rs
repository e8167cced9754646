//! `cdclient.fdb`, the client's database: hash tables of rows, linked by file offsets.

use super::bytes::{Put, Reader};
use super::{Malformed, malformed, text};

const END: u32 = u32::MAX;
/// Rows may share strings, so the text read is bounded apart from the file's size.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// Other types than these read as `Null`; nothing that we need has them.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
}

pub type Row = Vec<Value>;

/// The given columns of each row of a table. Names match in any letter case.
pub fn select(bytes: &[u8], table: &str, columns: &[&str]) -> Result<Vec<Row>, Malformed> {
    let mut file = File {
        bytes,
        text_budget: MAX_TEXT_BYTES,
    };
    for [description, hash] in file.array::<[u32; 2]>(0)? {
        let [column_count, name, columns_at] = file.at(description).get::<[u32; 3]>()?;
        if !file.text(name)?.eq_ignore_ascii_case(table) {
            continue;
        }
        let declared = file
            .at(columns_at)
            .array::<[u32; 2]>(column_count as usize)?;
        let names = declared
            .iter()
            .map(|[_, name]| file.text(*name))
            .collect::<Result<Vec<_>, _>>()?;
        let find = |wanted: &&str| {
            let position = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(wanted));
            position.ok_or_else(|| Malformed(format!("the table {table} has no column {wanted}")))
        };
        return file.rows(
            hash,
            &columns.iter().map(find).collect::<Result<Vec<_>, _>>()?,
        );
    }
    malformed!("it has no table {table}")
}

struct File<'a> {
    bytes: &'a [u8],
    text_budget: usize,
}

impl<'a> File<'a> {
    fn at(&self, offset: u32) -> Reader<'a> {
        Reader::at(self.bytes, offset as usize)
    }

    /// The array whose count and offset stand at `offset`.
    fn array<T: bytemuck::Pod>(&self, offset: u32) -> Result<Vec<T>, Malformed> {
        let [count, start] = self.at(offset).get::<[u32; 2]>()?;
        self.at(start).array(count as usize)
    }

    fn text(&mut self, offset: u32) -> Result<String, Malformed> {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        let Some(length) = rest
            .iter()
            .take(self.text_budget)
            .position(|&byte| byte == 0)
        else {
            malformed!(
                "the string at byte {offset} has no end, or the table holds over {} MiB of text",
                MAX_TEXT_BYTES >> 20
            )
        };
        self.text_budget -= length;
        Ok(text::latin1(&rest[..length]))
    }

    fn rows(&mut self, hash: u32, columns: &[usize]) -> Result<Vec<Row>, Malformed> {
        let mut rows = Vec::new();
        for mut link in self.array::<u32>(hash)? {
            while link != END {
                // A row takes 24 bytes or more of its own, so more rows than that allows means a cycle.
                if rows.len() > self.bytes.len() / 24 {
                    malformed!("its rows link in a cycle");
                }
                let [row, next] = self.at(link).get::<[u32; 2]>()?;
                let [count, values] = self.at(row).get::<[u32; 2]>()?;
                let value = |&column: &usize| match column < count as usize {
                    true => self.value(Reader::at(self.bytes, values as usize + 8 * column).get()?),
                    false => Ok(Value::Null),
                };
                rows.push(columns.iter().map(value).collect::<Result<_, _>>()?);
                link = next;
            }
        }
        Ok(rows)
    }

    fn value(&mut self, [kind, value]: [u32; 2]) -> Result<Value, Malformed> {
        Ok(match kind {
            1 => Value::Integer((value as i32).into()),
            2 | 5 => Value::Integer(value.into()),
            4 | 8 => Value::Text(self.text(value)?),
            6 | 7 => Value::Integer(self.at(value).get()?),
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
    fn append<T: bytemuck::Pod>(bytes: &mut Vec<u8>, values: &[T]) -> u32 {
        let offset = bytes.len() as u32;
        bytes.put_all(values);
        offset
    }
    fn append_array<T: bytemuck::Pod>(bytes: &mut Vec<u8>, values: &[T]) -> u32 {
        let start = append(bytes, values);
        append(bytes, &[values.len() as u32, start])
    }
    let text = |bytes: &mut Vec<u8>, text: &str| append(bytes, &[text.as_bytes(), &[0]].concat());
    let (mut bytes, mut directory) = (vec![0; 8], Vec::new());
    for table in tables {
        let mut link = END;
        for row in table.rows.iter().rev() {
            let field = |value: &Value| match value {
                Value::Null => [0, 0],
                Value::Integer(number) => [1, *number as u32],
                Value::Text(value) => [4, text(&mut bytes, value)],
            };
            let values: Vec<[u32; 2]> = row.iter().map(field).collect();
            let row = append_array(&mut bytes, &values);
            link = append(&mut bytes, &[row, link]);
        }
        let hash = append_array(&mut bytes, &[link]);
        let columns: Vec<[u32; 2]> = table
            .columns
            .iter()
            .map(|name| [1, text(&mut bytes, name)])
            .collect();
        let description = [
            columns.len() as u32,
            text(&mut bytes, table.name),
            append(&mut bytes, &columns),
        ];
        directory.push([append(&mut bytes, &description), hash]);
    }
    let header = [tables.len() as u32, append(&mut bytes, &directory)];
    bytes[..8].copy_from_slice(bytemuck::bytes_of(&header));
    bytes
}
