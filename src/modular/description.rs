//! The XML in the client's database that says how modules fit together.

use glam::{Mat3, Quat, Vec3};

use crate::formats::{Malformed, xml};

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
        let part = |name: &str| element.whole(name).map(i64::from);
        if element.is(&["topology", "rootPart"]) {
            topology.root_part = part("value");
        } else if element.is(&["topology", "connection"])
            && let (Some(parent_part), Some(location), Some(child_part)) = (
                part("myPartid"),
                element.text("myLocation"),
                part("connectingPart"),
            )
        {
            topology.connections.push(Connection {
                parent_part,
                location: location.into(),
                child_part,
            });
        } else if element.is(&["AdditionalModelRotation", "Rotation"])
            && let Some(unit) = element
                .vector(["x", "y", "z"])
                .extend(element.number("w"))
                .try_normalize()
        {
            topology.rotation = Mat3::from_quat(Quat::from_vec4(unit));
        }
        Ok(())
    })?;
    Ok(topology)
}

/// Where a module's own description puts a connection, for meshes that lack the node.
pub fn connection_point(module_xml: &str, location: &str) -> Option<Vec3> {
    let (mut is_wanted, mut point) = (false, None);
    // What was read before a flaw further on still holds.
    let _ = xml::walk(module_xml, |element| {
        if element.is(&["connection"]) {
            is_wanted = element.text("name") == Some(location);
        } else if is_wanted && element.is(&["connection", "translation"]) {
            point = point.or(Some(element.vector(["x", "y", "z"])));
        }
        Ok(())
    });
    point.filter(|point| point.abs().cmplt(Vec3::splat(1e6)).all())
}
