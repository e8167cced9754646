//! The groups that a builder has put a model's parts in.
//!
//! Versions 2 and 4 nest their parts in `Group` elements. Later ones list the groups apart, and
//! refer to parts or to whole bricks.

use std::collections::HashMap;

use quick_xml::escape::unescape;

use crate::formats::xml::{self, Element};
use crate::formats::{Malformed, malformed, source, text};

const MAX_GROUPS: usize = 5000;
const MAX_NAME_CHARACTERS: usize = 100;

pub struct Groups {
    /// In document order, so each comes after its parent.
    pub list: Vec<Group>,
    /// How often a group names a part or a brick that the model lacks.
    pub dangling_references: usize,
    /// By the number of a part's element. A part that several groups claim is the last one's.
    group_of_element: HashMap<usize, usize>,
}

pub struct Group {
    pub name: String,
    pub parent: Option<usize>,
}

impl Groups {
    pub fn read(blob: &[u8], max_bytes: usize) -> Result<Self, Malformed> {
        let bytes = source::unwrap(blob, max_bytes)?;
        let mut reader = GroupReader::default();
        xml::walk(&text::decode(&bytes), |element| reader.visit(element))?;
        Ok(reader.finish())
    }

    /// `element` is one of [`super::ReadModel::elements`].
    pub fn group_of(&self, element: usize) -> Option<usize> {
        self.group_of_element.get(&element).copied()
    }
}

/// How a group names a member: by the `refID` or `uuid` of a part or of a brick.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Reference {
    Part(String),
    Brick(String),
}

#[derive(Default)]
struct GroupReader {
    list: Vec<Group>,
    group_of_element: HashMap<usize, usize>,
    /// By depth, the innermost group at each open element.
    open_groups: Vec<Option<usize>>,
    /// The ids of the `Brick` element that opened last.
    open_brick: Vec<Reference>,
    /// The elements of the parts that each reference stands for.
    elements: HashMap<Reference, Vec<usize>>,
    /// With the group that has made each.
    claims: Vec<(Reference, usize)>,
}

impl GroupReader {
    fn visit(&mut self, element: &Element) -> Result<(), Malformed> {
        self.open_groups.truncate(element.depth());
        let mut group = self.open_groups.last().copied().flatten();
        if element.is(&["Group"]) {
            group = Some(self.add_group(element, group)?);
        }
        self.open_groups.push(group);

        if element.is(&["LXFML", "Bricks", "Brick"]) {
            self.open_brick = ids_of(element).map(Reference::Brick).collect();
        } else if element.is(&["LXFML", "Bricks", "Brick", "Part"]) {
            let references = ids_of(element).map(Reference::Part);
            for reference in references.chain(self.open_brick.iter().cloned()) {
                let elements = self.elements.entry(reference).or_default();
                elements.push(element.number_in_document());
            }
        } else if let Some(group) = group {
            self.add_members(element, group);
        }
        Ok(())
    }

    /// Returns its index.
    fn add_group(&mut self, element: &Element, parent: Option<usize>) -> Result<usize, Malformed> {
        if self.list.len() == MAX_GROUPS {
            malformed!("the model has more than the limit of {MAX_GROUPS} groups");
        }
        let written = element.text("name").or_else(|| element.text("groupName"));
        let name = match written.filter(|name| !name.is_empty()) {
            Some(name) => {
                let name = unescape(name).unwrap_or(name.into());
                name.chars().take(MAX_NAME_CHARACTERS).collect()
            }
            None => format!("Group {}", self.list.len() + 1),
        };
        self.list.push(Group { name, parent });
        Ok(self.list.len() - 1)
    }

    /// `element` is the group itself, or lies within it.
    fn add_members(&mut self, element: &Element, group: usize) {
        self.group_of_element
            .insert(element.number_in_document(), group);
        let listed = |names: [&str; 2]| {
            let lists = names.map(|name| element.text(name).unwrap_or_default());
            let ids = lists.into_iter().flat_map(|list| list.split(','));
            let ids = ids.map(str::trim).filter(|id| !id.is_empty());
            ids.map(str::to_owned).collect::<Vec<String>>()
        };
        for id in listed(["partRefs", "partRef"]) {
            self.claims.push((Reference::Part(id), group));
        }
        for id in listed(["brickRefs", "brickRef"]) {
            self.claims.push((Reference::Brick(id), group));
        }
    }

    fn finish(mut self) -> Groups {
        let is_dangling =
            |(reference, _): &&(Reference, usize)| !self.elements.contains_key(reference);
        let dangling_references = self.claims.iter().filter(is_dangling).count();
        // From the last claim to the first, so that each reference is followed only once.
        for (reference, group) in self.claims.into_iter().rev() {
            for element in self.elements.remove(&reference).unwrap_or_default() {
                self.group_of_element.entry(element).or_insert(group);
            }
        }
        Groups {
            list: self.list,
            dangling_references,
            group_of_element: self.group_of_element,
        }
    }
}

fn ids_of(element: &Element) -> impl Iterator<Item = String> {
    let ids = ["refID", "uuid"].map(|name| element.text(name).map(str::to_owned));
    ids.into_iter().flatten()
}
