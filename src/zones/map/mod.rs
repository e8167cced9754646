//! A zone from above, with X to the right and Z downwards: shaded terrain, paths, objects and the spawn
//! point, and marks on what has changed.

mod frame;
mod relief;

use glam::{Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;
use tiny_skia::{FillRule, IntSize, Paint, PathBuilder, Pixmap, Stroke, Transform};

use self::frame::Frame;
use super::diff::{ChangeKind, Difference, Mark, Shape};
use super::zone::{LoadError, Zone};
use crate::formats::zone::paths::{Kind, Path};

type Color = [u8; 4];

const INK: Color = [24, 28, 36, 255];
const WHITE: Color = [255, 255, 255, 255];
const ROUTE: Color = [40, 70, 130, 220];
const CAMERA_ROUTE: Color = [40, 70, 130, 80];
const SPAWNER: Color = [120, 60, 160, 255];
const SPAWN: Color = [255, 214, 0, 255];
const ADDED: Color = [0, 170, 70, 255];
const MOVED: Color = [0, 140, 255, 255];
const CHANGED: Color = [255, 130, 0, 255];
const REMOVED: Color = [225, 25, 40, 255];
const AREA_ALPHA: u8 = 50;

// In pixels, on a map of `REFERENCE_SIDE`.
const REFERENCE_SIDE: f32 = 1024.0;
const OBJECT_RADIUS: f32 = 2.6;
const SPAWN_RADIUS: f32 = 8.0;
const MARK_RADIUS: f32 = 9.0;
const THIN_LINE: f32 = 1.3;
const MARK_LINE: f32 = 3.0;

pub struct Map {
    pub picture: RgbaImage,
    /// X and Z at the top left, and at the bottom right.
    pub corners: [Vec2; 2],
    /// How many objects lie so far from the others that they are not in the picture.
    pub objects_outside: usize,
}

impl Map {
    pub const LEGEND: &str = "Dots are objects (white: only in the client), violet dots are \
        spawners' places, lines are paths, and the yellow disc is the spawn point. Changes are green \
        (added), blue (moved), orange (changed) and red (removed).";
}

/// `side` is that of the longer edge, in pixels.
pub fn draw_map(zone: &Zone, changes: Option<&Difference>, side: u32) -> Result<Map, LoadError> {
    let marks = changes.map_or(&[][..], |difference| &difference.marks);
    let frame = Frame::around(zone, marks, side);
    let size = IntSize::from_wh(frame.width, frame.height);
    let ground = relief::draw(zone, &frame)?;
    let pixmap = size.and_then(|size| Pixmap::from_vec(ground, size));
    let mut canvas = Canvas {
        pixmap: pixmap.expect("a frame has pixels, and the relief fills it"),
        frame: &frame,
        scale: side as f32 / REFERENCE_SIDE,
    };

    for path in &zone.index.paths {
        canvas.draw_path(path);
    }
    for object in &zone.objects {
        let fill = if object.is_client_only { WHITE } else { INK };
        canvas.disc(object.position, OBJECT_RADIUS, fill);
    }
    if let Some(spawn) = zone.spawn() {
        canvas.disc(spawn, SPAWN_RADIUS, SPAWN);
    }
    for mark in marks {
        canvas.draw_mark(mark);
    }

    let picture = RgbaImage::from_raw(frame.width, frame.height, canvas.pixmap.take());
    let is_outside = |place: &Vec3| !frame.contains(place.xz());
    Ok(Map {
        picture: picture.expect("the pixmap has that size"),
        corners: [frame.start, frame.end()],
        objects_outside: zone
            .objects
            .iter()
            .map(|one| one.position)
            .filter(is_outside)
            .count(),
    })
}

struct Canvas<'a> {
    pixmap: Pixmap,
    frame: &'a Frame,
    /// Of dots and lines.
    scale: f32,
}

impl Canvas<'_> {
    fn draw_path(&mut self, path: &Path) {
        let mut points: Vec<Vec2> = path.waypoints.iter().map(|point| point.xz()).collect();
        match path.kind {
            // Its waypoints are places, in no order.
            Kind::Spawner => {
                for &place in &path.waypoints {
                    self.disc(place, OBJECT_RADIUS, SPAWNER);
                }
            }
            Kind::Camera => self.line(&points, THIN_LINE, CAMERA_ROUTE),
            Kind::Property => {
                points.extend(points.first().copied());
                self.line(&points, MARK_LINE, ROUTE);
            }
            _ => self.line(&points, THIN_LINE, ROUTE),
        }
    }

    fn draw_mark(&mut self, mark: &Mark) {
        let color = match mark.kind {
            ChangeKind::Added => ADDED,
            ChangeKind::Moved => MOVED,
            ChangeKind::Changed => CHANGED,
            ChangeKind::Removed => REMOVED,
        };
        match &mark.shape {
            Shape::Spot(place) => self.ring(*place, color),
            Shape::Move { from, to } => {
                self.line(&[from.xz(), to.xz()], MARK_LINE, color);
                self.ring(*to, color);
            }
            Shape::Line(waypoints) => {
                let points: Vec<Vec2> = waypoints.iter().map(|point| point.xz()).collect();
                self.line(&points, MARK_LINE, color);
                if let Some(&first) = waypoints.first() {
                    self.ring(first, color);
                }
            }
            Shape::Area { start, end } => {
                let corners = [
                    *start,
                    start.with_x(end.x),
                    *end,
                    start.with_y(end.y),
                    *start,
                ];
                let [red, green, blue, _] = color;
                self.fill(self.polyline(&corners), [red, green, blue, AREA_ALPHA]);
                self.line(&corners, THIN_LINE, color);
            }
        }
    }

    /// With a rim, so that it shows on any ground.
    fn disc(&mut self, place: Vec3, radius: f32, color: Color) {
        let rim = if color == INK { WHITE } else { INK };
        self.fill(self.circle(place, radius + THIN_LINE / 2.0), rim);
        self.fill(self.circle(place, radius), color);
    }

    fn ring(&mut self, place: Vec3, color: Color) {
        self.stroke(
            self.circle(place, MARK_RADIUS),
            MARK_LINE + 2.0 * THIN_LINE,
            WHITE,
        );
        self.stroke(self.circle(place, MARK_RADIUS), MARK_LINE, color);
    }

    fn line(&mut self, points: &[Vec2], width: f32, color: Color) {
        self.stroke(self.polyline(points), width, color);
    }

    fn circle(&self, place: Vec3, radius: f32) -> Option<tiny_skia::Path> {
        let centre = self.frame.pixel_near(place.xz())?;
        PathBuilder::from_circle(centre.x, centre.y, radius * self.scale)
    }

    fn polyline(&self, points: &[Vec2]) -> Option<tiny_skia::Path> {
        let mut pixels = points
            .iter()
            .filter_map(|&point| self.frame.pixel_near(point));
        let first = pixels.next()?;
        let mut builder = PathBuilder::new();
        builder.move_to(first.x, first.y);
        for pixel in pixels {
            builder.line_to(pixel.x, pixel.y);
        }
        builder.finish()
    }

    fn fill(&mut self, path: Option<tiny_skia::Path>, color: Color) {
        if let Some(path) = path {
            let unmoved = Transform::identity();
            self.pixmap
                .fill_path(&path, &paint(color), FillRule::Winding, unmoved, None);
        }
    }

    fn stroke(&mut self, path: Option<tiny_skia::Path>, width: f32, color: Color) {
        let stroke = Stroke {
            width: width * self.scale,
            line_join: tiny_skia::LineJoin::Round,
            ..Stroke::default()
        };
        if let Some(path) = path {
            let unmoved = Transform::identity();
            self.pixmap
                .stroke_path(&path, &paint(color), &stroke, unmoved, None);
        }
    }
}

fn paint([red, green, blue, alpha]: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

/// The value that this share of the sorted values lies below. There must be one.
fn percentile(sorted: &[f32], share: f32) -> f32 {
    sorted[((sorted.len() - 1) as f32 * share).round() as usize]
}
