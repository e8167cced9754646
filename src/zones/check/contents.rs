//! The checks of each file by itself. `stock_misreads` is for what DLU's later version reads, and a
//! stock world does not.

use std::collections::HashSet;

use super::trigger_names::{COMMANDS, EVENTS};
use crate::formats::text::excerpt;
use crate::formats::zone::luz::{self, Index};
use crate::formats::zone::lvl::{self, Object};
use crate::formats::zone::paths::Kind;
use crate::formats::zone::triggers::{self, Step};
use crate::formats::zone::{ReadError, Source, ldf, raw};
use crate::zones::report::{Code, FileReport};
use crate::zones::{FileKind, ZoneFiles};

const MAX_QUOTED: usize = 60;
/// No real file is older, so that what is known of older ones comes only from other readers.
const FIRST_REAL_INDEX_VERSION: u32 = 36;
const FIRST_REAL_SCENE_VERSION: u32 = 40;
const REAL_TERRAIN_VERSION: u32 = 32;

pub struct Contents<'a> {
    files: &'a dyn ZoneFiles,
    max_objects: u64,
    /// In the scenes so far.
    object_count: u64,
    object_ids: HashSet<u64>,
}

impl<'a> Contents<'a> {
    pub fn new(files: &'a dyn ZoneFiles, max_objects: u64) -> Self {
        Self {
            files,
            max_objects,
            object_count: 0,
            object_ids: HashSet::new(),
        }
    }

    /// `None` if it cannot be relied on to say which other files there may be.
    pub fn check_index(&self, report: &mut FileReport) -> Option<Index> {
        if !report.ok {
            return None;
        }
        let index = read(self.files, report, |file, _| luz::read(file))?;
        let version = index.version;
        report.version = version;
        report.revision = Some(index.revision);
        let waypoint_counts = index.paths.iter().map(|path| path.waypoints.len() as u64);
        report.counts.extend([
            ("scenes", index.scenes.len() as u64),
            ("paths", index.paths.len() as u64),
            ("waypoints", waypoint_counts.sum()),
        ]);
        if !luz::VERSIONS.contains(&version) {
            let message = format!("its version is {version}, and only 30 to 41 can be loaded");
            report.refuse(Code::UnsupportedVersion, Some(0), message);
            return None;
        }
        if version < FIRST_REAL_INDEX_VERSION {
            warn_of_version(report);
        }
        check_index_for_stock(&index, report);
        Some(index)
    }

    pub fn check_file(&mut self, report: &mut FileReport) -> Option<()> {
        match FileKind::of(&report.path)? {
            FileKind::Scene => self.check_scene(report),
            FileKind::Terrain => self.check_terrain(report),
            FileKind::Triggers => self.check_triggers(report),
            FileKind::Index => None,
        }
    }

    fn check_scene(&mut self, report: &mut FileReport) -> Option<()> {
        let scene = read(self.files, report, |file, report| {
            lvl::read(file, &mut |object| self.check_object(&object, report))
        })?;
        let version = scene.version;
        report.version = version;
        report.revision = Some(scene.revision);
        report.counts.extend([
            ("objects", scene.object_count.into()),
            ("particles", scene.particle_count.into()),
        ]);
        if version > lvl::LAST_VERSION {
            let message =
                format!("its version is {version}, and only those up to 48 can be loaded");
            report.refuse(Code::UnsupportedVersion, None, message);
        } else if !scene.is_chunked && (version < 32 || version == 33) {
            refuse_for_stock(
                report,
                0,
                &format!("an unchunked scene of version {version}"),
            );
        } else if version < FIRST_REAL_SCENE_VERSION {
            warn_of_version(report);
        }
        if self.object_count > self.max_objects {
            let message = format!(
                "with it the set has {} objects, and zone_publish_max_objects is {}",
                self.object_count, self.max_objects
            );
            report.refuse(Code::TooManyObjects, None, message);
        }
        Some(())
    }

    fn check_object(&mut self, object: &Object, report: &mut FileReport) {
        let Object { id, lot, .. } = *object;
        let offset = Some(object.offset);
        self.object_count += 1;
        if self.object_count <= self.max_objects && !self.object_ids.insert(id) {
            let message = format!("an earlier object has the id {id} too");
            report.warn(Code::RepeatedObjectId, offset, message);
        }
        if object.has_render_data {
            refuse_for_stock(
                report,
                object.offset,
                &format!("the render data of object {id}"),
            );
        }
        match ldf::read(&object.settings) {
            Err(error) => {
                let message = format!("in the settings of object {id} (LOT {lot}), {error}");
                report.refuse(Code::BadObjectConfig, offset, message);
            }
            Ok(settings) => {
                if let Some(trigger) = settings.get("trigger_id")
                    && !trigger.text.contains(':')
                {
                    let message = format!(
                        "the trigger_id of object {id} (LOT {lot}) would crash a stock world; write \
                         it as <scene id>:<trigger id>"
                    );
                    report.refuse(Code::StockMisreads, offset, message);
                }
            }
        }
    }

    fn check_terrain(&self, report: &mut FileReport) -> Option<()> {
        let terrain = read(self.files, report, |file, _| {
            raw::read(file, &mut |_, _, _| {})
        })?;
        report.version = terrain.version;
        report.counts.insert("chunks", terrain.chunks.len() as u64);
        if terrain.version != REAL_TERRAIN_VERSION {
            warn_of_version(report);
        }
        Some(())
    }

    fn check_triggers(&self, report: &mut FileReport) -> Option<()> {
        let found = read(self.files, report, |file, _| triggers::read(file))?;
        report
            .counts
            .insert("triggers", found.triggers.len() as u64);
        if let Some((offset, name)) = found.first_ignored {
            let message = format!(
                "a world passes over the element {name}; it knows only triggers, trigger, event and \
                 command, each within the last and in lower case"
            );
            report.warn(Code::IgnoredElement, Some(offset), message);
        }
        for trigger in &found.triggers {
            for step in &trigger.steps {
                check_step(trigger.id, step, report);
            }
        }
        Some(())
    }
}

/// `None` if it cannot be read, which the report then says.
fn read<T>(
    files: &dyn ZoneFiles,
    report: &mut FileReport,
    reader: impl FnOnce(&mut dyn Source, &mut FileReport) -> Result<T, ReadError>,
) -> Option<T> {
    let (offset, reason) = match files.open(&report.path) {
        Ok(Some(mut file)) => match reader(&mut file, report) {
            Ok(content) => return Some(content),
            Err(error) => (Some(error.offset), error.reason),
        },
        Ok(None) => (None, "it is gone".into()),
        Err(error) => (None, format!("it cannot be opened: {error}")),
    };
    // What was said of its objects may have come of the same damage.
    *report = FileReport::new(std::mem::take(&mut report.path), report.bytes);
    report.refuse(Code::ParseFailed, offset, reason);
    None
}

fn check_index_for_stock(index: &Index, report: &mut FileReport) {
    let version = index.version;
    if matches!(version, 30 | 37) {
        refuse_for_stock(report, 0, &format!("version {version}"));
    }
    if let Some(second) = index.scenes.get(1).filter(|_| version < 33) {
        refuse_for_stock(report, second.offset, "a second scene before version 33");
    }
    if let Some(offset) = index.boundary_offset {
        refuse_for_stock(report, offset, "any boundary between zones");
    }
    for path in &index.paths {
        if path.version < 3 || (path.kind == Kind::Spawner && path.version < 9) {
            let name = excerpt(&path.name, MAX_QUOTED);
            let what = format!(
                "the {} path {name} of version {}",
                path.kind.name(),
                path.version
            );
            refuse_for_stock(report, path.offset, &what);
        }
    }
}

fn check_step(trigger_id: u32, step: &Step, report: &mut FileReport) {
    let offset = Some(step.offset);
    let name = excerpt(&step.id, MAX_QUOTED);
    let (kind, code, known) = match step.command {
        None => ("event", Code::UnknownTriggerEvent, &EVENTS[..]),
        Some(_) => ("command", Code::UnknownTriggerCommand, &COMMANDS[..]),
    };
    if !known.contains(&step.id.as_str()) {
        let mut message =
            format!("trigger {trigger_id} has the {kind} {name}, which no world knows");
        if let Some(meant) = known
            .iter()
            .find(|one| one.eq_ignore_ascii_case(step.id.trim()))
        {
            message += &format!("; write {meant:?}");
        }
        report.refuse(code, offset, message);
    }
    if step
        .command
        .as_ref()
        .is_some_and(|command| command.target.is_empty())
    {
        let message = format!("the command {name} of trigger {trigger_id} needs a target");
        report.refuse(Code::TriggerMissingTarget, offset, message);
    }
}

fn refuse_for_stock(report: &mut FileReport, offset: u64, what: &str) {
    let message = format!("a stock world misreads {what}; save the file without that");
    report.refuse(Code::StockMisreads, Some(offset), message);
}

fn warn_of_version(report: &mut FileReport) {
    let message = format!(
        "no file of the game has version {}, so the game may read it otherwise than this check",
        report.version
    );
    report.warn(Code::UnverifiedVersion, None, message);
}
