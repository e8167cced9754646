//! Reads a packfile back by following its fixups. It shares nothing with the writer.

mod mopp;

use std::collections::HashMap;

use glam::{Mat3, Mat4, Vec3, Vec4};
use ugc_core::formats::brickdb::CollisionBox;
use ugc_core::formats::hkx::{Body, Child, mopp::Mopp};
use ugc_core::geometry::Placement;

pub use mopp::check_mopp;

const FILE_HEADER_SIZE: usize = 0x40;
const SECTION_HEADER_SIZE: usize = 0x30;
const SECTION_NAME_SIZE: usize = 0x14;
/// The sections of class names and of types come first.
const DATA_SECTION: usize = 2;
/// A pointer's place and its target.
const LOCAL_FIXUP_SIZE: usize = 8;
/// A pointer's place, its target's section, and its target.
const GLOBAL_FIXUP_SIZE: usize = 12;
const POINTER_SIZE: usize = 4;

// Where the fields lie in their objects.
const ROOT_VARIANTS: usize = 0x00;
const VARIANT_OBJECT: usize = 0x08;
const PHYSICS_SYSTEMS: usize = 0x0C;
const SYSTEM_BODIES: usize = 0x08;
const BODY_SHAPE: usize = 0x10;
const BODY_ALLOWED_PENETRATION: usize = 0x5C;
const BODY_TRANSFORM: usize = 0xF0;
const BODY_ROTATION: usize = 0x150;
const BODY_RADIUS: usize = 0x190;
const TREE_MOPP: usize = 0x14;
const TREE_LIST: usize = 0x34;
const MOPP_ORIGIN: usize = 0x10;
const MOPP_SCALE: usize = 0x1C;
const MOPP_CODE: usize = 0x20;
const LIST_CHILDREN: usize = 0x18;
const LIST_HALF_EXTENTS: usize = 0x30;
const LIST_CENTRE: usize = 0x40;
const LIST_ENTRY_SIZE: usize = 0x10;
const CHILD_BOX: usize = 0x18;
const CHILD_TRANSFORM: usize = 0x20;
const BOX_HALF_EXTENTS: usize = 0x20;

/// Those of the file's first physics system.
pub fn bodies(file: &[u8]) -> Vec<Body> {
    let data = DataSection::of(file);
    let variant = data.follow(ROOT_VARIANTS);
    let physics = data.follow(variant + VARIANT_OBJECT);
    let systems = data.follow(physics + PHYSICS_SYSTEMS);
    let system = data.follow(systems);
    let entries = data.array(system + SYSTEM_BODIES, POINTER_SIZE);
    entries.map(|entry| data.body(data.follow(entry))).collect()
}

/// In model space.
pub fn boxes(bodies: &[Body]) -> Vec<CollisionBox> {
    let mut boxes = Vec::new();
    for body in bodies {
        for child in &body.children {
            boxes.push(CollisionBox {
                placement: placement(&body.transform).after(&placement(&child.transform)),
                half_extents: child.half_extents,
            });
        }
    }
    boxes
}

fn placement(transform: &[[f32; 4]; 4]) -> Placement {
    let matrix = Mat4::from_cols_array_2d(transform);
    Placement {
        linear: Mat3::from_mat4(matrix),
        translation: matrix.w_axis.truncate(),
    }
}

/// All places are counted from the section's start.
struct DataSection<'a> {
    bytes: &'a [u8],
    /// The target of the pointer at each place.
    pointers: HashMap<usize, usize>,
}

impl<'a> DataSection<'a> {
    fn of(file: &'a [u8]) -> Self {
        let header = FILE_HEADER_SIZE + DATA_SECTION * SECTION_HEADER_SIZE;
        let header_field = |index: usize| number_at(file, header + SECTION_NAME_SIZE + 4 * index);
        let bytes = &file[header_field(0)..];
        let local_fixups = &bytes[header_field(1)..header_field(2)];
        let global_fixups = &bytes[header_field(2)..header_field(3)];
        let mut pointers = HashMap::new();
        for fixup in local_fixups.chunks_exact(LOCAL_FIXUP_SIZE) {
            pointers.insert(number_at(fixup, 0), number_at(fixup, 4));
        }
        for fixup in global_fixups.chunks_exact(GLOBAL_FIXUP_SIZE) {
            pointers.insert(number_at(fixup, 0), number_at(fixup, 8));
        }
        Self { bytes, pointers }
    }

    fn body(&self, body: usize) -> Body {
        let tree = self.follow(body + BODY_SHAPE);
        let list = self.follow(tree + TREE_LIST);
        let entries = self.array(list + LIST_CHILDREN, LIST_ENTRY_SIZE);
        let children = entries.map(|entry| self.child(self.follow(entry)));
        Body {
            transform: self.transform(body + BODY_TRANSFORM),
            rotation: self.four_floats(body + BODY_ROTATION),
            allowed_penetration: self.float(body + BODY_ALLOWED_PENETRATION),
            radius: self.float(body + BODY_RADIUS),
            half_extents: self.vector(list + LIST_HALF_EXTENTS),
            centre: self.vector(list + LIST_CENTRE),
            mopp: self.mopp(self.follow(tree + TREE_MOPP)),
            children: children.collect(),
        }
    }

    fn mopp(&self, mopp: usize) -> Mopp {
        let code = self.array(mopp + MOPP_CODE, 1).map(|at| self.bytes[at]);
        Mopp {
            origin: self.vector(mopp + MOPP_ORIGIN),
            scale: self.float(mopp + MOPP_SCALE),
            code: code.collect(),
        }
    }

    fn child(&self, child: usize) -> Child {
        let box_shape = self.follow(child + CHILD_BOX);
        Child {
            transform: self.transform(child + CHILD_TRANSFORM),
            half_extents: self.vector(box_shape + BOX_HALF_EXTENTS),
        }
    }

    fn follow(&self, pointer: usize) -> usize {
        self.pointers[&pointer]
    }

    /// The places of the items of an array, whose field is a pointer and then a count.
    fn array(&self, field: usize, item_size: usize) -> impl Iterator<Item = usize> {
        let count = number_at(self.bytes, field + POINTER_SIZE);
        (self.follow(field)..).step_by(item_size).take(count)
    }

    fn float(&self, at: usize) -> f32 {
        f32::from_bits(number_at(self.bytes, at) as u32)
    }

    fn four_floats(&self, at: usize) -> [f32; 4] {
        [0, 4, 8, 12].map(|offset| self.float(at + offset))
    }

    fn vector(&self, at: usize) -> Vec3 {
        Vec4::from(self.four_floats(at)).truncate()
    }

    fn transform(&self, at: usize) -> [[f32; 4]; 4] {
        [0, 16, 32, 48].map(|offset| self.four_floats(at + offset))
    }
}

/// A little-endian number of 32 bits.
fn number_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}
