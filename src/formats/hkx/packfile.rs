//! The packfile's container: objects in a data section, and the tables that link them on loading.

use bytemuck::Pod;

use crate::formats::bytes::Put;

/// Each class's name and signature, in the order of the game's own files.
const CLASSES: [(&str, u32); 13] = [
    ("hkClass", 0x1442_5E51),
    ("hkClassMember", 0x4A98_6551),
    ("hkClassEnum", 0x8A36_09CF),
    ("hkClassEnumItem", 0xCE6F_8A6C),
    ("hkRootLevelContainer", 0x2772_C11E),
    ("hkpPhysicsData", 0xC2A4_61E4),
    ("hkpPhysicsSystem", 0xFF72_4C17),
    ("hkpRigidBody", 0xAA8C_3B19),
    ("hkpMoppBvTreeShape", 0x90B2_9D39),
    ("hkpMoppCode", 0x924C_2661),
    ("hkpListShape", 0xA193_7CBD),
    ("hkpConvexTransformShape", 0xAE3E_5017),
    ("hkpBoxShape", 0x3444_D2D5),
];
pub const ROOT_CLASS: &str = "hkRootLevelContainer";

const MAGIC: [u32; 2] = [0x57E0_E057, 0x10C0_C010];
const FILE_VERSION: u32 = 7;
/// Pointers of 4 bytes, little-endian, padding not reused, and empty base classes left out.
const LAYOUT_RULES: [u8; 4] = [4, 1, 0, 1];
const HAVOK_VERSION: &[u8] = b"Havok-7.1.0-r1\0";
const ALIGNMENT: usize = 0x10;

const SECTION_COUNT: u32 = 3;
const CLASS_NAMES_SECTION: u32 = 0;
const DATA_SECTION: u32 = 2;
/// The class names follow the file's header and those of the sections.
const CLASS_NAMES_POSITION: u32 = 0xD0;

/// An array is a pointer, a count and a capacity. These are offsets in it.
const ARRAY_COUNT: u32 = 4;
const ARRAY_CAPACITY: u32 = 8;
/// Set in an array's capacity: its memory belongs to the file.
const NOT_OWNED: u32 = 0x8000_0000;

/// Positions are offsets in the data section. The first object is the root.
#[derive(Default)]
pub struct Packfile {
    data: Vec<u8>,
    /// A pointer, and the array or string that it points to.
    local_fixups: Vec<[u32; 2]>,
    /// A pointer, and the section and position of the object that it points to.
    global_fixups: Vec<[u32; 3]>,
    /// An object, and the section and position of its class's name.
    virtual_fixups: Vec<[u32; 3]>,
}

impl Packfile {
    /// Adds an object of `size` zeros.
    pub fn object(&mut self, class: &str, size: usize) -> u32 {
        let object = self.allocate(size);
        let name = class_name_position(class);
        self.virtual_fixups
            .push([object, CLASS_NAMES_SECTION, name]);
        object
    }

    /// Adds an object, and points `pointer` to it.
    pub fn linked_object(&mut self, pointer: u32, class: &str, size: usize) -> u32 {
        let object = self.object(class, size);
        self.link(pointer, object);
        object
    }

    pub fn link(&mut self, pointer: u32, object: u32) {
        self.global_fixups.push([pointer, DATA_SECTION, object]);
    }

    /// Adds the items of the array that is at `field`, as zeros.
    pub fn array(&mut self, field: u32, count: usize, item_size: usize) -> u32 {
        let items = self.allocate(count * item_size);
        self.set(field + ARRAY_COUNT, count as u32);
        self.set(field + ARRAY_CAPACITY, count as u32 | NOT_OWNED);
        self.local_fixups.push([field, items]);
        items
    }

    pub fn empty_array(&mut self, field: u32) {
        self.set(field + ARRAY_CAPACITY, NOT_OWNED);
    }

    /// Writes `text` at `position`, which has room for it and a zero, and points `pointer` to it.
    pub fn string(&mut self, pointer: u32, position: u32, text: &str) {
        self.set_bytes(position, text.as_bytes());
        self.local_fixups.push([pointer, position]);
    }

    pub fn set<T: Pod>(&mut self, position: u32, value: T) {
        self.set_bytes(position, bytemuck::bytes_of(&value));
    }

    pub fn set_bytes(&mut self, position: u32, bytes: &[u8]) {
        let start = position as usize;
        self.data[start..start + bytes.len()].copy_from_slice(bytes);
    }

    fn allocate(&mut self, size: usize) -> u32 {
        let start = self.data.len();
        self.data
            .resize(start + size.next_multiple_of(ALIGNMENT), 0);
        start as u32
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let mut names = Vec::new();
        for (class, signature) in CLASSES {
            names.put(signature);
            names.put_all(format!("\t{class}\0").as_bytes());
        }
        let names_end = pad(&mut names);

        self.local_fixups.sort_unstable();
        self.global_fixups.sort_unstable();
        let mut data = self.data;
        let objects_end = pad(&mut data);
        data.put_all(&self.local_fixups);
        let local_end = pad(&mut data);
        data.put_all(&self.global_fixups);
        let global_end = pad(&mut data);
        data.put_all(&self.virtual_fixups);
        let end = pad(&mut data);

        let data_position = CLASS_NAMES_POSITION + names_end;
        let data_ends = [objects_end, local_end, global_end, end, end, end];
        [
            file_header(),
            section_header("__classnames__", CLASS_NAMES_POSITION, [names_end; 6]),
            section_header("__types__", data_position, [0; 6]),
            section_header("__data__", data_position, data_ends),
            names,
            data,
        ]
        .concat()
    }
}

fn file_header() -> Vec<u8> {
    let user_tag = 0u32;
    let root_position = 0;
    let mut header = Vec::new();
    header.put(MAGIC);
    header.put(user_tag);
    header.put(FILE_VERSION);
    header.put(LAYOUT_RULES);
    header.put(SECTION_COUNT);
    header.put([DATA_SECTION, root_position]);
    header.put([CLASS_NAMES_SECTION, class_name_position(ROOT_CLASS)]);
    header.put_all(HAVOK_VERSION);
    pad(&mut header);
    header
}

/// `ends` are those of the content, the three tables of fixups, the exports and the imports.
fn section_header(name: &str, position: u32, ends: [u32; 6]) -> Vec<u8> {
    let mut header = format!("{name:\0<19}").into_bytes();
    header.put(0xFFu8);
    header.put(position);
    header.put(ends);
    header
}

/// Pads to the alignment, and returns the new length.
fn pad(bytes: &mut Vec<u8>) -> u32 {
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0xFF);
    bytes.len() as u32
}

fn class_name_position(class: &str) -> u32 {
    // Each entry is a signature, a tab, the name and a zero.
    const BEFORE_NAME: usize = size_of::<u32>() + 1;
    let earlier = CLASSES.iter().take_while(|(name, _)| *name != class);
    let earlier_bytes: usize = earlier.map(|(name, _)| BEFORE_NAME + name.len() + 1).sum();
    (earlier_bytes + BEFORE_NAME) as u32
}
