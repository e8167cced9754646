//! The XML in the client's database that says how modules fit together.

use glam::{Mat3, Quat, Vec3};

use crate::formats::Malformed;
use crate::formats::xml::{self, Element};
use crate::geometry::is_within;

/// A connection point further out than this is ignored.
const MAX_COORDINATE: f32 = 1e6;

pub struct Topology {
    pub root_part: Option<i64>,
    pub connections: Vec<Connection>,
    /// Of the whole build, about its origin.
    pub rotation: Mat3,
}

pub struct Connection {
    pub parent_part: i64,
    pub location: String,
    pub child_part: i64,
}

pub fn topology(text: &str) -> Result<Topology, Malformed> {
    let mut topology = Topology {
        root_part: None,
        connections: Vec::new(),
        rotation: Mat3::IDENTITY,
    };
    xml::walk(text, |element| {
        if element.is(&["topology", "rootPart"]) {
            topology.root_part = element.whole("value").map(i64::from);
        } else if element.is(&["topology", "connection"])
            && let Some(connection) = connection(element)
        {
            topology.connections.push(connection);
        } else if element.is(&["AdditionalModelRotation", "Rotation"])
            && let Some(rotation) = rotation(element)
        {
            topology.rotation = rotation;
        }
        Ok(())
    })?;
    Ok(topology)
}

fn connection(element: &Element) -> Option<Connection> {
    Some(Connection {
        parent_part: element.whole("myPartid")?.into(),
        location: element.text("myLocation")?.into(),
        child_part: element.whole("connectingPart")?.into(),
    })
}

/// From a quaternion of any length but 0.
fn rotation(element: &Element) -> Option<Mat3> {
    let [x, y, z, w] = ["x", "y", "z", "w"].map(|name| element.number(name));
    // glam would add these four in an order that depends on the CPU, and so would the last bit.
    let length_squared = (x * x + z * z) + (y * y + w * w);
    let scale = length_squared.sqrt().recip();
    if !scale.is_finite() || scale == 0.0 {
        return None;
    }
    Some(Mat3::from_quat(Quat::from_xyzw(x, y, z, w) * scale))
}

/// Where a module's own description puts a connection, for meshes that lack the node.
pub fn connection_point(module_xml: &str, location: &str) -> Option<Vec3> {
    let mut is_in_wanted_connection = false;
    let mut point = None;
    // What was read before a flaw further on still holds.
    let _ = xml::walk(module_xml, |element| {
        if element.is(&["connection"]) {
            is_in_wanted_connection = element.text("name") == Some(location);
        } else if is_in_wanted_connection
            && point.is_none()
            && element.is(&["connection", "translation"])
        {
            point = Some(element.vector(["x", "y", "z"]));
        }
        Ok(())
    });
    point.filter(|&point| is_within(point, MAX_COORDINATE))
}
