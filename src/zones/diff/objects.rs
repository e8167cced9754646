//! The objects that differ. Their settings are read a second time, and only for those that are listed.

use std::collections::{BTreeSet, HashMap};

use super::{
    Change, ChangeKind, Found, MAX_QUOTED, Pair, Shape, Subject, describe_move, describe_place,
    pair_up, transition,
};
use crate::formats::text::excerpt;
use crate::formats::zone::ldf::{self, Settings};
use crate::zones::zone::{LoadError, Placed, Zone, read_scene};

const MAX_NAMED_SETTINGS: usize = 12;
/// Of each version. Beyond it, an object is only said to have other settings.
const MAX_SETTINGS_BYTES: usize = 1 << 20;

impl Found {
    pub(super) fn compare_objects(&mut self, old: &Zone, new: &Zone) -> Result<(), LoadError> {
        let mut places_in_list = Vec::new();
        let mut old_objects = Vec::new();
        let mut new_objects = Vec::new();
        for pair in pair_up(&old.objects, &new.objects, |object| object.id) {
            let object = pair.latest();
            let name = format!("{} (LOT {})", object.id, object.lot);
            let mut change = Change::new(pair.kind(), Subject::Object, name);
            change.needs_player_files = object.is_client_only;
            let Pair::Both(before, after) = pair else {
                change
                    .details
                    .push(format!("at {}", describe_place(object.position)));
                self.add(change, Some(Shape::Spot(object.position)));
                continue;
            };

            let (from, to) = (before.position, after.position);
            let mut movement = describe_move(from, to, [before.rotation, after.rotation]);
            movement.extend(transition(
                "scale",
                before.scale.to_string(),
                after.scale.to_string(),
            ));
            let scene_ids = [old.scenes[before.scene].id, new.scenes[after.scene].id];
            change
                .details
                .extend(transition("LOT", before.lot, after.lot));
            change
                .details
                .extend(transition("scene", scene_ids[0], scene_ids[1]));
            let has_other_settings = before.settings_fingerprint != after.settings_fingerprint;
            if change.details.is_empty() && !has_other_settings {
                if movement.is_empty() {
                    continue;
                }
                change.kind = ChangeKind::Moved;
            }
            change.details.extend(movement);
            change.needs_player_files |= before.is_client_only;
            if let Some(place) = self.add(change, Some(Shape::Move { from, to }))
                && has_other_settings
            {
                places_in_list.push(place);
                old_objects.push(before);
                new_objects.push(after);
            }
        }

        let settings = settings_of(old, &old_objects)?
            .into_iter()
            .zip(settings_of(new, &new_objects)?);
        for (place, (before, after)) in places_in_list.into_iter().zip(settings) {
            let details = &mut self.changes[place].details;
            match before.zip(after) {
                Some((before, after)) => details.extend(describe_settings(&before, &after)),
                None => details.push("its settings".into()),
            }
        }
        Ok(())
    }
}

/// In the objects' order.
fn settings_of(zone: &Zone, objects: &[&Placed]) -> Result<Vec<Option<Settings>>, LoadError> {
    let keys = objects.iter().map(|object| (object.scene, object.offset));
    let places: HashMap<(usize, u64), usize> = keys.zip(0..).collect();
    let scenes: BTreeSet<usize> = objects.iter().map(|object| object.scene).collect();
    let mut settings = vec![None; objects.len()];
    let mut bytes_left = MAX_SETTINGS_BYTES;
    for scene in scenes {
        read_scene(&zone.scenes[scene].path, zone.files, &mut |object| {
            if let Some(&place) = places.get(&(scene, object.offset))
                && let Some(left) = bytes_left.checked_sub(object.settings.len())
            {
                bytes_left = left;
                settings[place] = Some(ldf::read_good_lines(&object.settings));
            }
        })?;
    }
    Ok(settings)
}

fn describe_settings(old: &Settings, new: &Settings) -> Vec<String> {
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let mut details = Vec::new();
    for key in keys {
        let name = excerpt(key, MAX_QUOTED);
        details.push(match (old.get(key), new.get(key)) {
            (Some(old), Some(new)) if old != new => format!("{name} from {old} to {new}"),
            (None, Some(new)) => format!("{name} added as {new}"),
            (Some(_), None) => format!("{name} removed"),
            _ => continue,
        });
    }
    if details.len() > MAX_NAMED_SETTINGS {
        let more = details.len() - MAX_NAMED_SETTINGS;
        details.truncate(MAX_NAMED_SETTINGS);
        details.push(format!("{more} more settings"));
    }
    details
}
