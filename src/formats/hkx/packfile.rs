//! The packfile's container and objects. Offsets and constants are those of the game's own files.

use rustc_hash::FxHashMap;

use super::{Body, CONVEX_RADIUS};
use crate::formats::bytes::Put;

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
const ALIGNMENT: usize = 0x10;
const DATA_SECTION: u32 = 2;
const CLASS_NAMES_POSITION: u32 = 0xD0;
/// Set in an array's capacity: its memory belongs to the file.
const NOT_OWNED: u32 = 0x8000_0000;

/// The same in every fixed body: shape key, broad-phase type, empty arrays, contact response, restitution 0.4,
/// damage multiplier, storage index, uid, callback filters, motion type, damping, speed limits and gravity factor.
const BODY_CONSTANTS: [(u32, u32); 18] = [
    (0x14, u32::MAX),
    (0x28, 1),
    (0x68, NOT_OWNED),
    (0x80, NOT_OWNED),
    (0xBC, NOT_OWNED),
    (0xC8, NOT_OWNED),
    (0x8C, 1),
    (0x94, 0x3ECC_CCCD),
    (0x9C, 0x3F80_0000),
    (0xA8, u32::MAX),
    (0xD4, u32::MAX),
    (0xDC, 0x0103_0000),
    (0xE8, 0xC000_0F05),
    (0xEC, 0x0000_C000),
    (0x194, 0x3DCC_CCCD),
    (0x198, 0x3D4C_CCCD),
    (0x19C, 0x0001_7F7F),
    (0x1FC, 0x3F80_0000),
];

pub fn write(bodies: &[Body]) -> Vec<u8> {
    let mut data = Data::default();
    let root = data.object("hkRootLevelContainer", 0x10);
    let variant = data.array(root, 1, 0x30);
    for (pointer, string) in [(variant, variant + 0x0C), (variant + 4, variant + 0x20)] {
        data.set(string, *b"hkpPhysicsData");
        data.local_fixups.push([pointer, string]);
    }
    let physics = data.linked_object(variant + 8, "hkpPhysicsData", 0x18);
    let systems = data.array(physics + 0x0C, 1, 4);
    let system = data.linked_object(systems, "hkpPhysicsSystem", 0x44);
    for empty_array in [0x14, 0x20, 0x2C] {
        data.set(system + empty_array + 8, NOT_OWNED);
    }
    data.set(system + 0x40, 1u8);
    let pointers = data.array(system + 8, bodies.len(), 4);
    for (pointer, body) in (pointers..).step_by(4).zip(bodies) {
        data.body(pointer, body);
    }
    data.into_file()
}

#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    local_fixups: Vec<[u32; 2]>,
    global_fixups: Vec<[u32; 3]>,
    virtual_fixups: Vec<[u32; 3]>,
    /// Where the box of each size lies.
    boxes: FxHashMap<[u32; 3], u32>,
}

impl Data {
    fn body(&mut self, pointer: u32, body: &Body) {
        let at = self.linked_object(pointer, "hkpRigidBody", 0x220);
        for (offset, value) in BODY_CONSTANTS {
            self.set(at + offset, value);
        }
        self.set(at + 0x5C, body.allowed_penetration);
        self.set(at + 0xF0, body.transform);
        self.set(
            at + 0x130,
            [
                body.transform[3],
                body.transform[3],
                body.rotation,
                body.rotation,
            ],
        );
        self.set(at + 0x190, body.radius);

        let tree = self.linked_object(at + 0x10, "hkpMoppBvTreeShape", 0x40);
        let mopp = self.linked_object(tree + 0x14, "hkpMoppCode", 0x30);
        self.set(
            mopp + 0x10,
            body.mopp.origin.extend(body.mopp.scale).to_array(),
        );
        self.set(mopp + 0x2C, 1u8);
        let code = self.array(mopp + 0x20, body.mopp.code.len(), 1) as usize;
        self.bytes[code..][..body.mopp.code.len()].copy_from_slice(&body.mopp.code);

        let list = self.linked_object(tree + 0x34, "hkpListShape", 0x70);
        self.set(
            list + 0x30,
            [
                body.half_extents
                    .extend(f32::from_bits(0x3C22_3380))
                    .to_array(),
                body.centre.extend(1.0).to_array(),
            ],
        );
        self.set(list + 0x50, [u8::MAX; 0x20]);
        let entries = self.array(list + 0x18, body.children.len(), 0x10);
        for (entry, child) in (entries..).step_by(0x10).zip(&body.children) {
            let shape = self.linked_object(entry, "hkpConvexTransformShape", 0x60);
            self.set(shape + 0x10, CONVEX_RADIUS);
            self.set(shape + 0x20, child.transform);
            let shared = self.box_shape(child.half_extents);
            self.global_fixups
                .push([shape + 0x18, DATA_SECTION, shared]);
        }
    }

    fn box_shape(&mut self, half_extents: glam::Vec3) -> u32 {
        let size = half_extents.to_array().map(f32::to_bits);
        if let Some(&known) = self.boxes.get(&size) {
            return known;
        }
        let at = self.object("hkpBoxShape", 0x30);
        self.set(at + 0x10, CONVEX_RADIUS);
        self.set(
            at + 0x20,
            half_extents.extend(half_extents.min_element()).to_array(),
        );
        self.boxes.insert(size, at);
        at
    }

    fn allocate(&mut self, size: usize) -> u32 {
        let at = self.bytes.len();
        self.bytes.resize(at + size.next_multiple_of(ALIGNMENT), 0);
        at as u32
    }

    fn object(&mut self, class: &str, size: usize) -> u32 {
        let at = self.allocate(size);
        self.virtual_fixups.push([at, 0, class_name_offset(class)]);
        at
    }

    fn linked_object(&mut self, pointer: u32, class: &str, size: usize) -> u32 {
        let at = self.object(class, size);
        self.global_fixups.push([pointer, DATA_SECTION, at]);
        at
    }

    fn array(&mut self, field: u32, count: usize, item_size: usize) -> u32 {
        let at = self.allocate(count * item_size);
        self.set(field + 4, [count as u32, count as u32 | NOT_OWNED]);
        self.local_fixups.push([field, at]);
        at
    }

    fn set<T: bytemuck::Pod>(&mut self, at: u32, value: T) {
        self.bytes[at as usize..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    }

    fn into_file(mut self) -> Vec<u8> {
        let pad = |bytes: &mut Vec<u8>| {
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0xFF);
            bytes.len() as u32
        };
        let mut names = Vec::new();
        for (class, signature) in CLASSES {
            names
                .put(signature)
                .put(9u8)
                .put_all(class.as_bytes())
                .put(0u8);
        }
        let names_end = pad(&mut names);

        self.local_fixups.sort_unstable();
        self.global_fixups.sort_unstable();
        let objects_end = pad(&mut self.bytes);
        let local_end = pad(self.bytes.put_all(&self.local_fixups));
        let global_end = pad(self.bytes.put_all(&self.global_fixups));
        let end = pad(self.bytes.put_all(&self.virtual_fixups));

        let mut file = Vec::new();
        file.put([0x57E0_E057u32, 0x10C0_C010, 0, 7])
            .put([4u8, 1, 0, 1]);
        file.put([
            3,
            DATA_SECTION,
            0,
            0,
            class_name_offset("hkRootLevelContainer"),
        ])
        .put_all(b"Havok-7.1.0-r1\0");
        pad(&mut file);
        let data_position = CLASS_NAMES_POSITION + names_end;
        for (name, position, offsets) in [
            ("__classnames__", CLASS_NAMES_POSITION, [names_end; 6]),
            ("__types__", data_position, [0; 6]),
            (
                "__data__",
                data_position,
                [objects_end, local_end, global_end, end, end, end],
            ),
        ] {
            file.put_all(format!("{name:\0<19}").as_bytes())
                .put(0xFFu8)
                .put(position)
                .put(offsets);
        }
        [file, names, self.bytes].concat()
    }
}

fn class_name_offset(class: &str) -> u32 {
    // Each entry is a signature, a tab, the name and a zero.
    5 + CLASSES
        .iter()
        .take_while(|(name, _)| *name != class)
        .map(|(name, _)| name.len() as u32 + 6)
        .sum::<u32>()
}
