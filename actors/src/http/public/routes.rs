//! What a request path asks for. Nothing of a path but a parsed number ever reaches the file system.

use crate::item::{Kind, parse_id};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Lxfml,
    Mesh,
    Physics,
    Icon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapping {
    Gzip,
    Checksum,
    Sd0,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admin {
    Preview,
    Assembly,
    RegenerateIcons,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Download {
        id: i64,
        resource: Resource,
        wrapping: Wrapping,
    },
    File {
        kind: Kind,
        id: i64,
        name: &'static str,
    },
    Status,
    Metrics,
    Health,
    Admin(Admin),
    /// The path has a route's shape, but names nothing.
    Nothing,
    Unrouted,
}

/// The names that `/files` serves.
pub const FILES: [&str; 9] = [
    "icon.png",
    "stats.json",
    "combo.json",
    "model.nif",
    "model.noao.nif",
    "previous.icon.png",
    "previous.stats.json",
    "previous.model.nif",
    "previous.model.noao.nif",
];
const EXACT: [(&str, &str, Route); 7] = [
    ("GET", "/status", Route::Status),
    ("GET", "/metrics", Route::Metrics),
    ("GET", "/health", Route::Health),
    ("POST", "/admin/preview", Route::Admin(Admin::Preview)),
    ("POST", "/admin/assembly", Route::Admin(Admin::Assembly)),
    (
        "POST",
        "/admin/regenerate-icons",
        Route::Admin(Admin::RegenerateIcons),
    ),
    ("POST", "/admin/delete", Route::Admin(Admin::Delete)),
];
const UNROUTED: usize = EXACT.len();
const FILES_PATTERN: usize = UNROUTED + 1;
const FIRST_DOWNLOAD_PATTERN: usize = FILES_PATTERN + 1;
const DOWNLOAD_SHAPES: [&str; 3] = [
    "/:folder/:file",
    "/:folder/:type/:file",
    "/brickmodels/usermade/:bucket/:file",
];
const ANY_SEGMENT: &str = ":patchdir";

pub struct Router {
    /// Lower-case segments, each with whether clients with 3D services download under it.
    bases: [(Vec<String>, bool); 4],
    patterns: Vec<String>,
}

impl Router {
    pub fn new(client_path: &str) -> Self {
        let base = |path: &str| {
            path.split('/')
                .filter(|segment| !segment.is_empty())
                .map(str::to_ascii_lowercase)
                .collect::<Vec<_>>()
        };
        let bases = [
            (client_path, true),
            ("lwoclient/userbrickmodels", true),
            (":patchdir/userbrickmodels", false),
            ("", false),
        ]
        .map(|(path, both)| (base(path), both));
        let mut patterns: Vec<String> = EXACT
            .iter()
            .map(|(method, path, _)| format!("{method} {path}"))
            .collect();
        patterns.extend(["(no route)".into(), "GET /files/:kind/:id/:file".into()]);
        for (base, _) in &bases {
            let prefix: String = base.iter().flat_map(|segment| ["/", segment]).collect();
            patterns.extend(DOWNLOAD_SHAPES.map(|shape| format!("GET {prefix}{shape}")));
        }
        Self { bases, patterns }
    }

    /// What metrics call each route, under the dashboard's names.
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The route, and the index of its pattern. The path is taken as it came: nothing is percent-decoded.
    pub fn route(&self, method: &str, path: &str) -> (Route, usize) {
        let method = if method == "HEAD" { "GET" } else { method };
        if let Some(index) = EXACT
            .iter()
            .position(|exact| exact.0 == method && exact.1.eq_ignore_ascii_case(path))
        {
            return (EXACT[index].2, index);
        }
        let segments: Vec<&str> = path
            .split('/')
            .filter(|segment| !segment.is_empty() && method == "GET")
            .take(64)
            .collect();
        if let [files, kind, id, name] = segments[..]
            && files.eq_ignore_ascii_case("files")
            && let Some(kind) = Kind::named(kind)
        {
            let file = parse_id(id).zip(FILES.into_iter().find(|known| *known == name));
            return (
                file.map_or(Route::Nothing, |(id, name)| Route::File { kind, id, name }),
                FILES_PATTERN,
            );
        }
        let mut fallback = segments
            .first()
            .filter(|first| first.eq_ignore_ascii_case("files") && segments.len() == 4)
            .map(|_| FILES_PATTERN);
        for (index, (base, has_3d_services)) in self.bases.iter().enumerate() {
            let matches = |(wanted, found): (&String, &&str)| {
                wanted == ANY_SEGMENT || wanted.eq_ignore_ascii_case(found)
            };
            let Some((_, rest)) = segments
                .split_at_checked(base.len())
                .filter(|(start, _)| base.iter().zip(*start).all(matches))
            else {
                continue;
            };
            let (route, shape) = match *rest {
                [models, made, bucket, file]
                    if models.eq_ignore_ascii_case("brickmodels")
                        && made.eq_ignore_ascii_case("usermade") =>
                {
                    (by_manifest(bucket, &file.to_ascii_lowercase()), 2)
                }
                [folder, file] if *has_3d_services => {
                    (by_3d_services(folder, "", &file.to_ascii_lowercase()), 0)
                }
                [folder, kind, file] if *has_3d_services => {
                    (by_3d_services(folder, kind, &file.to_ascii_lowercase()), 1)
                }
                _ => continue,
            };
            let pattern = FIRST_DOWNLOAD_PATTERN + index * DOWNLOAD_SHAPES.len() + shape;
            match route {
                Some(route) => return (route, pattern),
                None => fallback = fallback.or(Some(pattern)),
            }
        }
        fallback.map_or((Route::Unrouted, UNROUTED), |pattern| {
            (Route::Nothing, pattern)
        })
    }
}

/// The resource with that extension, and its folder for clients with 3D services.
fn resource(extension: &str) -> Option<(Resource, &'static str)> {
    match extension {
        "lxfml" => Some((Resource::Lxfml, "")),
        "nif" => Some((Resource::Mesh, "3doptimized")),
        "hkx" => Some((Resource::Physics, "3doptimized")),
        "dds" => Some((Resource::Icon, "image128dds")),
        _ => None,
    }
}

/// `UGCC<dc>/<type folder>/<dc><id>.<extension>.gz` or `.checksum`.
fn by_3d_services(folder: &str, type_folder: &str, file: &str) -> Option<Route> {
    let (name, wrapping) = [(".gz", Wrapping::Gzip), (".checksum", Wrapping::Checksum)]
        .into_iter()
        .find_map(|(suffix, wrapping)| Some((file.strip_suffix(suffix)?, wrapping)))?;
    let (stem, extension) = name.rsplit_once('.')?;
    let (resource, _) =
        resource(extension).filter(|(_, expected)| expected.eq_ignore_ascii_case(type_folder))?;
    // The datacenter comes off as text: together with the id it would overflow 64 bits.
    let id = parse_id(stem.strip_prefix(folder.to_ascii_lowercase().strip_prefix("ugcc")?)?)?;
    Some(Route::Download {
        id,
        resource,
        wrapping,
    })
}

/// `<id mod 1000>/<id>.<extension>.sd0`.
fn by_manifest(bucket: &str, file: &str) -> Option<Route> {
    let (stem, extension) = file.strip_suffix(".sd0")?.split_once('.')?;
    let id = parse_id(stem).filter(|id| parse_id(bucket) == Some((*id as u64 % 1000) as i64))?;
    Some(Route::Download {
        id,
        resource: resource(extension)?.0,
        wrapping: Wrapping::Sd0,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check(path: &str) -> (Route, String) {
        let router = Router::new("/Ugc/");
        let (route, pattern) = router.route("GET", path);
        (route, router.patterns()[pattern].clone())
    }

    #[test]
    fn each_base_has_its_pattern() {
        let icon = |wrapping| Route::Download {
            id: 1_152_921_504_606_847_005,
            resource: Resource::Icon,
            wrapping,
        };
        let sd0 = "BrickModels/UserMade/005/01152921504606847005.dds.sd0";
        for (path, route, pattern) in [
            (
                "/ugc//UGCC150/IMAGE128DDS/1501152921504606847005.DDS.gz/".into(),
                icon(Wrapping::Gzip),
                "GET /ugc/:folder/:type/:file",
            ),
            (
                "/lwoclient/UserBrickModels/UGCC/image128dds/1152921504606847005.dds.checksum"
                    .into(),
                icon(Wrapping::Checksum),
                "GET /lwoclient/userbrickmodels/:folder/:type/:file",
            ),
            (
                format!("/patches/UserBrickModels/{sd0}"),
                icon(Wrapping::Sd0),
                "GET /:patchdir/userbrickmodels/brickmodels/usermade/:bucket/:file",
            ),
            (
                format!("/{sd0}"),
                icon(Wrapping::Sd0),
                "GET /brickmodels/usermade/:bucket/:file",
            ),
            (
                format!("/ugc/{}", sd0.replace("/005/", "/006/")),
                Route::Nothing,
                "GET /ugc/brickmodels/usermade/:bucket/:file",
            ),
            (
                "/ugc/UGCC150/1505.nif.gz".into(),
                Route::Nothing,
                "GET /ugc/:folder/:file",
            ),
            (
                "/files/MODEL/5/icon.png".into(),
                Route::Nothing,
                "GET /files/:kind/:id/:file",
            ),
            ("/status/".into(), Route::Unrouted, "(no route)"),
        ] {
            assert_eq!(check(&path), (route, pattern.into()), "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_id_survives_any_datacenter(id: u64, datacenter in "[0-9a-z]{0,5}") {
            let expected = Route::Download { id: id as i64, resource: Resource::Mesh, wrapping: Wrapping::Gzip };
            prop_assert_eq!(check(&format!("/ugc/UGCC{datacenter}/3DOPTIMIZED/{datacenter}{id}.nif.gz")).0, expected);
        }

        #[test]
        fn junk_in_a_file_route_names_nothing(junk in "[.%\\\\a-z\u{e9}+-]{1,12}") {
            prop_assert_eq!(check(&format!("/files/model/1{junk}/icon.png")).0, Route::Nothing);
            prop_assert_eq!(check(&format!("/files/model/1/{junk}.bin")).0, Route::Nothing);
        }
    }
}
