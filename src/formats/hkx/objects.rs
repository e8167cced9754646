//! The objects in a physics file. Sizes, offsets and constants are those of the game's own files.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::mopp::Mopp;
use super::packfile::{Packfile, ROOT_CLASS};
use super::{Body, CONVEX_RADIUS, Child};
use crate::supervisor::{Pacer, Supervisor, Threads};

const BOXES_BETWEEN_CHECKPOINTS: u32 = 1024;
const POINTER_SIZE: usize = 4;
/// A convex shape has its radius at this offset, whatever its class.
const SHAPE_RADIUS: u32 = 0x10;
/// The fourth lane of a list shape's half extents, which is a little under [`CONVEX_RADIUS`].
const LIST_PADDING: f32 = f32::from_bits(0x3C22_3380);

/// The same in every fixed body, each at its offset.
const BODY_CONSTANTS: [(u32, u32); 14] = [
    (0x14, u32::MAX),           // Shape key.
    (0x28, 1),                  // Broad-phase type.
    (0x8C, 1),                  // Contact response.
    (0x94, 0.4f32.to_bits()),   // Restitution.
    (0x9C, 1f32.to_bits()),     // Damage multiplier.
    (0xA8, u32::MAX),           // Storage index.
    (0xD4, u32::MAX),           // Uid.
    (0xDC, 0x0103_0000),        // Callback filters.
    (0xE8, 0xC000_0F05),        // Motion type, and the counters that follow it.
    (0xEC, 0x0000_C000),        // The last of those counters.
    (0x194, 0.1f32.to_bits()),  // Linear damping.
    (0x198, 0.05f32.to_bits()), // Angular damping.
    (0x19C, 0x0001_7F7F),       // Speed limits.
    (0x1FC, 1f32.to_bits()),    // Gravity factor.
];

pub fn write(bodies: &[Body]) -> Vec<u8> {
    write_pausing(bodies, &Threads::new(1))
}

pub fn write_pausing(bodies: &[Body], supervisor: &dyn Supervisor) -> Vec<u8> {
    let mut writer = Writer {
        file: Packfile::default(),
        box_of_size: FxHashMap::default(),
        pacer: Pacer::new(supervisor, BOXES_BETWEEN_CHECKPOINTS),
    };
    writer.root(bodies);
    writer.file.into_bytes()
}

/// Each method adds one object and all that it holds, and points `pointer` to it.
struct Writer<'a> {
    file: Packfile,
    /// Boxes of the same size share one object.
    box_of_size: FxHashMap<[u32; 3], u32>,
    pacer: Pacer<'a>,
}

impl Writer<'_> {
    fn root(&mut self, bodies: &[Body]) {
        const SIZE: usize = 0x10;
        // The root lists one variant. Its size includes the two strings that follow it.
        const VARIANT_SIZE: usize = 0x30;
        const NAME: u32 = 0x00;
        const CLASS: u32 = 0x04;
        const OBJECT: u32 = 0x08;
        const NAME_TEXT: u32 = 0x0C;
        const CLASS_TEXT: u32 = 0x20;

        let root = self.file.object(ROOT_CLASS, SIZE);
        let variant = self.file.array(root, 1, VARIANT_SIZE);
        self.file
            .string(variant + NAME, variant + NAME_TEXT, "hkpPhysicsData");
        self.file
            .string(variant + CLASS, variant + CLASS_TEXT, "hkpPhysicsData");
        self.physics_data(variant + OBJECT, bodies);
    }

    fn physics_data(&mut self, pointer: u32, bodies: &[Body]) {
        const SIZE: usize = 0x18;
        const SYSTEMS: u32 = 0x0C;

        let data = self.file.linked_object(pointer, "hkpPhysicsData", SIZE);
        let systems = self.file.array(data + SYSTEMS, 1, POINTER_SIZE);
        self.physics_system(systems, bodies);
    }

    fn physics_system(&mut self, pointer: u32, bodies: &[Body]) {
        const SIZE: usize = 0x44;
        const BODIES: u32 = 0x08;
        const EMPTY_ARRAYS: [u32; 3] = [0x14, 0x20, 0x2C];
        const IS_ACTIVE: u32 = 0x40;

        let system = self.file.linked_object(pointer, "hkpPhysicsSystem", SIZE);
        for array in EMPTY_ARRAYS {
            self.file.empty_array(system + array);
        }
        self.file.set(system + IS_ACTIVE, 1u8);
        let pointers = self.file.array(system + BODIES, bodies.len(), POINTER_SIZE);
        for (pointer, body) in (pointers..).step_by(POINTER_SIZE).zip(bodies) {
            self.rigid_body(pointer, body);
        }
    }

    fn rigid_body(&mut self, pointer: u32, body: &Body) {
        const SIZE: usize = 0x220;
        const SHAPE: u32 = 0x10;
        const ALLOWED_PENETRATION: u32 = 0x5C;
        const EMPTY_ARRAYS: [u32; 4] = [0x60, 0x78, 0xB4, 0xC0];
        const TRANSFORM: u32 = 0xF0;
        // A step's start and end, which are the same for a body that never moves.
        const SWEPT_CENTRES: u32 = 0x130;
        const SWEPT_ROTATIONS: u32 = 0x150;
        const RADIUS: u32 = 0x190;

        let object = self.file.linked_object(pointer, "hkpRigidBody", SIZE);
        for (offset, value) in BODY_CONSTANTS {
            self.file.set(object + offset, value);
        }
        for array in EMPTY_ARRAYS {
            self.file.empty_array(object + array);
        }
        let [.., translation] = body.transform;
        self.file
            .set(object + ALLOWED_PENETRATION, body.allowed_penetration);
        self.file.set(object + TRANSFORM, body.transform);
        self.file.set(object + SWEPT_CENTRES, [translation; 2]);
        self.file.set(object + SWEPT_ROTATIONS, [body.rotation; 2]);
        self.file.set(object + RADIUS, body.radius);
        self.tree_shape(object + SHAPE, body);
    }

    fn tree_shape(&mut self, pointer: u32, body: &Body) {
        const SIZE: usize = 0x40;
        const CODE: u32 = 0x14;
        const CHILD: u32 = 0x34;

        let tree = self.file.linked_object(pointer, "hkpMoppBvTreeShape", SIZE);
        self.mopp_code(tree + CODE, &body.mopp);
        self.list_shape(tree + CHILD, body);
    }

    fn mopp_code(&mut self, pointer: u32, mopp: &Mopp) {
        const SIZE: usize = 0x30;
        const ORIGIN: u32 = 0x10;
        const SCALE: u32 = 0x1C;
        const BYTES: u32 = 0x20;
        const BUILD_TYPE: u32 = 0x2C;

        let code = self.file.linked_object(pointer, "hkpMoppCode", SIZE);
        self.file.set(code + ORIGIN, mopp.origin);
        self.file.set(code + SCALE, mopp.scale);
        self.file.set(code + BUILD_TYPE, 1u8);
        let bytes = self.file.array(code + BYTES, mopp.code.len(), 1);
        self.file.set_bytes(bytes, &mopp.code);
    }

    fn list_shape(&mut self, pointer: u32, body: &Body) {
        const SIZE: usize = 0x70;
        const CHILDREN: u32 = 0x18;
        const CHILD_SIZE: usize = 0x10;
        const HALF_EXTENTS: u32 = 0x30;
        const CENTRE: u32 = 0x40;
        const ENABLED_CHILDREN: u32 = 0x50;

        let list = self.file.linked_object(pointer, "hkpListShape", SIZE);
        self.file
            .set(list + HALF_EXTENTS, body.half_extents.extend(LIST_PADDING));
        self.file.set(list + CENTRE, body.centre.extend(1.0));
        self.file.set(list + ENABLED_CHILDREN, [u32::MAX; 8]);
        let pointers = self
            .file
            .array(list + CHILDREN, body.children.len(), CHILD_SIZE);
        for (pointer, child) in (pointers..).step_by(CHILD_SIZE).zip(&body.children) {
            self.pacer.step();
            self.transform_shape(pointer, child);
        }
    }

    fn transform_shape(&mut self, pointer: u32, child: &Child) {
        const SIZE: usize = 0x60;
        const CHILD: u32 = 0x18;
        const TRANSFORM: u32 = 0x20;

        let shape = self
            .file
            .linked_object(pointer, "hkpConvexTransformShape", SIZE);
        self.file.set(shape + SHAPE_RADIUS, CONVEX_RADIUS);
        self.file.set(shape + TRANSFORM, child.transform);
        self.box_shape(shape + CHILD, child.half_extents);
    }

    fn box_shape(&mut self, pointer: u32, half_extents: Vec3) {
        const SIZE: usize = 0x30;
        const HALF_EXTENTS: u32 = 0x20;

        let key = half_extents.to_array().map(f32::to_bits);
        if let Some(&shape) = self.box_of_size.get(&key) {
            self.file.link(pointer, shape);
            return;
        }
        let shape = self.file.linked_object(pointer, "hkpBoxShape", SIZE);
        let smallest = half_extents.min_element();
        self.file.set(shape + SHAPE_RADIUS, CONVEX_RADIUS);
        self.file
            .set(shape + HALF_EXTENTS, half_extents.extend(smallest));
        self.box_of_size.insert(key, shape);
    }
}
