//! What a request's path asks for. Nothing of a path but a parsed number ever reaches the file
//! system.

pub use crate::content_manifest::{Resource, Wrapping};
use crate::http::admin::AdminRoute;
use crate::http::stored::SHOWN_FILES;
use crate::item::{Item, Kind, parse_id};
use crate::storage::layout::BUCKETS;

/// Far more than any route has, so that a hostile path costs little.
const MAX_SEGMENTS: usize = 64;
/// In a base, this stands for any one segment.
const ANY_SEGMENT: &str = ":patchdir";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Download(Download),
    File {
        row: Item,
        name: &'static str,
    },
    Status,
    Metrics,
    Health,
    Admin(AdminRoute),
    Gallery,
    Manifest,
    /// The path has a route's shape, but names nothing.
    NamesNothing,
    Unrouted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Download {
    pub id: i64,
    pub resource: Resource,
    pub wrapping: Wrapping,
}

/// A route with the index of its name among [`Router::patterns`].
#[derive(Clone, Copy)]
pub struct Routed {
    pub route: Route,
    pub pattern_index: usize,
}

/// Which of the routes that a setting switches on exist.
#[derive(Clone, Copy)]
pub struct Extras {
    pub gallery: bool,
    pub manifest: bool,
}

pub struct Router {
    /// What the metrics and the traffic report call each route, in the dashboard's words.
    patterns: Vec<String>,
    exact_routes: Vec<ExactRoute>,
    bases: Vec<Base>,
    files_pattern: usize,
    gallery_pattern: usize,
    manifest_pattern: usize,
    unrouted_pattern: usize,
}

struct ExactRoute {
    method: &'static str,
    path: &'static str,
    routed: Routed,
}

/// A path under which clients download. The last three fields are the indexes of its patterns.
struct Base {
    /// In lower case.
    segments: Vec<String>,
    modes: DownloadModes,
    untyped_pattern: usize,
    typed_pattern: usize,
    sd0_pattern: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DownloadModes {
    Both,
    /// Only clients without 3D services ask here.
    Sd0Only,
}

impl Router {
    pub fn new(client_path: &str) -> Self {
        let mut router = Self {
            patterns: vec![
                "(no route)".into(),
                "GET /files/:kind/:id/:file".into(),
                "GET /gallery/*".into(),
                "GET /manifest/*".into(),
            ],
            unrouted_pattern: 0,
            files_pattern: 1,
            gallery_pattern: 2,
            manifest_pattern: 3,
            exact_routes: Vec::new(),
            bases: Vec::new(),
        };
        router.add_exact("GET", "/status", Route::Status);
        router.add_exact("GET", "/metrics", Route::Metrics);
        router.add_exact("GET", "/health", Route::Health);
        for route in AdminRoute::ALL {
            router.add_exact("POST", route.path(), Route::Admin(route));
        }
        router.add_base(client_path, DownloadModes::Both);
        router.add_base("/lwoclient/userbrickmodels", DownloadModes::Both);
        router.add_base("/:patchdir/userbrickmodels", DownloadModes::Sd0Only);
        router.add_base("/", DownloadModes::Sd0Only);
        router
    }

    /// Returns its index.
    fn add_pattern(&mut self, pattern: String) -> usize {
        self.patterns.push(pattern);
        self.patterns.len() - 1
    }

    fn add_exact(&mut self, method: &'static str, path: &'static str, route: Route) {
        let routed = Routed {
            route,
            pattern_index: self.add_pattern(format!("{method} {path}")),
        };
        self.exact_routes.push(ExactRoute {
            method,
            path,
            routed,
        });
    }

    fn add_base(&mut self, path: &str, modes: DownloadModes) {
        let segments: Vec<String> = segments_of(path).map(str::to_ascii_lowercase).collect();
        let prefix: String = segments
            .iter()
            .map(|segment| format!("/{segment}"))
            .collect();
        let sd0_shape = "brickmodels/usermade/:bucket/:file";
        let base = Base {
            segments,
            modes,
            untyped_pattern: self.add_pattern(format!("GET {prefix}/:folder/:file")),
            typed_pattern: self.add_pattern(format!("GET {prefix}/:folder/:type/:file")),
            sd0_pattern: self.add_pattern(format!("GET {prefix}/{sd0_shape}")),
        };
        self.bases.push(base);
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The path is taken as it came: nothing is percent-decoded.
    pub fn route(&self, method: &str, path: &str) -> Routed {
        let method = if method == "HEAD" { "GET" } else { method };
        for exact in &self.exact_routes {
            if exact.method == method && exact.path.eq_ignore_ascii_case(path) {
                return exact.routed;
            }
        }
        let unrouted = Routed {
            route: Route::Unrouted,
            pattern_index: self.unrouted_pattern,
        };
        if method != "GET" {
            return unrouted;
        }

        // A path may have the shape of several routes. The first under which it names something
        // wins, or else the first whose shape it has.
        let segments: Vec<&str> = segments_of(path).take(MAX_SEGMENTS).collect();
        let downloads = self.bases.iter().filter_map(|base| base.route(&segments));
        let mut first_of_its_shape = None;
        for routed in self.route_file(&segments).into_iter().chain(downloads) {
            if routed.route != Route::NamesNothing {
                return routed;
            }
            first_of_its_shape.get_or_insert(routed);
        }
        first_of_its_shape.unwrap_or(unrouted)
    }

    /// [`Router::route`] with those that are switched on, which get only what names nothing else.
    pub fn route_with(&self, extras: Extras, method: &str, path: &str) -> Routed {
        let routed = self.route(method, path);
        let is_free = matches!(routed.route, Route::NamesNothing | Route::Unrouted);
        if !is_free || !matches!(method, "GET" | "HEAD") {
            return routed;
        }
        let first = segments_of(path).next().unwrap_or_default();
        let (route, pattern_index) = if extras.gallery && first.eq_ignore_ascii_case("gallery") {
            (Route::Gallery, self.gallery_pattern)
        } else if extras.manifest && first == "manifest" {
            (Route::Manifest, self.manifest_pattern)
        } else {
            return routed;
        };
        Routed {
            route,
            pattern_index,
        }
    }

    /// `None` if the path has another shape.
    fn route_file(&self, segments: &[&str]) -> Option<Routed> {
        let &[files, kind, id, name] = segments else {
            return None;
        };
        if !files.eq_ignore_ascii_case("files") {
            return None;
        }
        Some(Routed {
            route: parse_file(kind, id, name).unwrap_or(Route::NamesNothing),
            pattern_index: self.files_pattern,
        })
    }
}

impl Base {
    /// `None` if the path is not under this base, or has none of the downloads' shapes.
    fn route(&self, segments: &[&str]) -> Option<Routed> {
        let has_3d_services = self.modes == DownloadModes::Both;
        let (download, pattern_index) = match *self.strip_from(segments)? {
            [models, made, bucket, file]
                if models.eq_ignore_ascii_case("brickmodels")
                    && made.eq_ignore_ascii_case("usermade") =>
            {
                (parse_sd0(bucket, file), self.sd0_pattern)
            }
            [folder, file] if has_3d_services => {
                (parse_3d_services(folder, "", file), self.untyped_pattern)
            }
            [folder, type_folder, file] if has_3d_services => (
                parse_3d_services(folder, type_folder, file),
                self.typed_pattern,
            ),
            _ => return None,
        };
        Some(Routed {
            route: download.map_or(Route::NamesNothing, Route::Download),
            pattern_index,
        })
    }

    /// The segments after the base's own.
    fn strip_from<'a>(&self, segments: &'a [&'a str]) -> Option<&'a [&'a str]> {
        let (start, rest) = segments.split_at_checked(self.segments.len())?;
        for (own, found) in self.segments.iter().zip(start) {
            if own != ANY_SEGMENT && !own.eq_ignore_ascii_case(found) {
                return None;
            }
        }
        Some(rest)
    }
}

fn segments_of(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn parse_file(kind: &str, id: &str, name: &str) -> Option<Route> {
    Some(Route::File {
        row: Kind::named(kind)?.item(parse_id(id)?),
        name: SHOWN_FILES.into_iter().find(|known| *known == name)?,
    })
}

/// `UGCC<datacenter>/<type folder>/<datacenter><id>.<extension>.gz`, or the same with `.checksum`.
fn parse_3d_services(folder: &str, type_folder: &str, file: &str) -> Option<Download> {
    let folder = folder.to_ascii_lowercase();
    let file = file.to_ascii_lowercase();
    let wrapping = [Wrapping::Gzip, Wrapping::Checksum]
        .into_iter()
        .find(|wrapping| file.ends_with(wrapping.suffix()))?;
    let (stem, extension) = file.strip_suffix(wrapping.suffix())?.rsplit_once('.')?;
    let resource = Resource::with_extension(extension)?;
    if !resource.type_folder().eq_ignore_ascii_case(type_folder) {
        return None;
    }
    // The datacenter comes off as text: together with the id it would overflow 64 bits.
    let datacenter = folder.strip_prefix("ugcc")?;
    Some(Download {
        id: parse_id(stem.strip_prefix(datacenter)?)?,
        resource,
        wrapping,
    })
}

/// `<id mod 1000>/<id>.<extension>.sd0`.
fn parse_sd0(bucket: &str, file: &str) -> Option<Download> {
    let file = file.to_ascii_lowercase();
    let wrapping = Wrapping::Sd0;
    let (stem, extension) = file.strip_suffix(wrapping.suffix())?.split_once('.')?;
    let id = parse_id(stem)?;
    if parse_id(bucket)?.cast_unsigned() != id.cast_unsigned() % BUCKETS {
        return None;
    }
    Some(Download {
        id,
        resource: Resource::with_extension(extension)?,
        wrapping,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ID: i64 = 1_152_921_504_606_847_005;
    const SD0_PATH: &str = "BrickModels/UserMade/005/01152921504606847005.dds.sd0";

    fn route_of(path: &str) -> Route {
        Router::new("/Ugc/").route("GET", path).route
    }

    #[track_caller]
    fn check(path: &str, route: Route, pattern: &str) {
        let router = Router::new("/Ugc/");
        let routed = router.route("GET", path);
        assert_eq!(routed.route, route, "{path}");
        assert_eq!(router.patterns()[routed.pattern_index], pattern, "{path}");
    }

    fn icon(wrapping: Wrapping) -> Route {
        Route::Download(Download {
            id: ID,
            resource: Resource::Icon,
            wrapping,
        })
    }

    #[test]
    fn each_base_has_its_pattern() {
        check(
            &format!("/ugc//UGCC150/IMAGE128DDS/150{ID}.DDS.gz/"),
            icon(Wrapping::Gzip),
            "GET /ugc/:folder/:type/:file",
        );
        check(
            &format!("/lwoclient/UserBrickModels/UGCC/image128dds/{ID}.dds.checksum"),
            icon(Wrapping::Checksum),
            "GET /lwoclient/userbrickmodels/:folder/:type/:file",
        );
        check(
            &format!("/patches/UserBrickModels/{SD0_PATH}"),
            icon(Wrapping::Sd0),
            "GET /:patchdir/userbrickmodels/brickmodels/usermade/:bucket/:file",
        );
        check(
            &format!("/{SD0_PATH}"),
            icon(Wrapping::Sd0),
            "GET /brickmodels/usermade/:bucket/:file",
        );
        check(
            &format!("/ugc/{}", SD0_PATH.replace("/005/", "/006/")),
            Route::NamesNothing,
            "GET /ugc/brickmodels/usermade/:bucket/:file",
        );
        check(
            "/ugc/UGCC150/1505.nif.gz",
            Route::NamesNothing,
            "GET /ugc/:folder/:file",
        );
        check(
            "/files/MODEL/5/icon.png",
            Route::NamesNothing,
            "GET /files/:kind/:id/:file",
        );
        check("/status/", Route::Unrouted, "(no route)");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_id_survives_any_datacenter(id: u64, datacenter in "[0-9a-z]{0,5}") {
            let path = format!("/ugc/UGCC{datacenter}/3DOPTIMIZED/{datacenter}{id}.nif.gz");
            let expected = Download {
                id: id.cast_signed(),
                resource: Resource::Mesh,
                wrapping: Wrapping::Gzip,
            };
            prop_assert_eq!(route_of(&path), Route::Download(expected));
        }

        #[test]
        fn junk_in_a_file_route_names_nothing(junk in "[.%\\\\a-z\u{e9}+-]{1,12}") {
            let junk_in_id = format!("/files/model/1{junk}/icon.png");
            prop_assert_eq!(route_of(&junk_in_id), Route::NamesNothing);
            let junk_in_name = format!("/files/model/1/{junk}.bin");
            prop_assert_eq!(route_of(&junk_in_name), Route::NamesNothing);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_path_of_a_mirror_names_the_same_download_here(id: u64, data_center: u32) {
            for name in crate::content_manifest::FileName::all() {
                let expected = Route::Download(Download {
                    id: id.cast_signed(),
                    resource: name.resource,
                    wrapping: name.wrapping,
                });
                for path in name.client_paths(id, &[data_center]) {
                    prop_assert_eq!(route_of(&format!("/ugc/{path}")), expected);
                }
            }
        }
    }
}
