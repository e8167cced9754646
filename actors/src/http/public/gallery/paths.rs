//! What a path under `/gallery` asks for. All links in the pages are relative, so that a proxy may
//! put the gallery anywhere.

use actix_web::http::Uri;
use actix_web::web::Query;
use serde::Deserialize;

use crate::http::scene::FARTHEST_LEVEL;
use crate::item::parse_id;

#[derive(Debug, PartialEq, Eq)]
pub enum GalleryPath<'a> {
    /// To where its relative links work.
    Moved {
        to: String,
    },
    List {
        page: usize,
    },
    Asset {
        name: &'a str,
    },
    Property {
        id: i64,
    },
    Scene {
        id: i64,
    },
    /// By its place in the property's layout.
    Mesh {
        id: i64,
        index: usize,
        level: usize,
    },
    Scenery {
        id: i64,
        name: &'a str,
    },
}

/// Chat programs add parameters of their own.
#[derive(Deserialize)]
struct ListQuery {
    page: Option<usize>,
}

impl<'a> GalleryPath<'a> {
    /// The path's first segment is taken to be `gallery`.
    pub fn parse(uri: &'a Uri) -> Option<Self> {
        let segments: Vec<&str> = uri.path().split('/').skip(2).take(4).collect();
        let path = match segments[..] {
            [] => Self::Moved {
                to: "gallery/".into(),
            },
            [""] => {
                let query = Query::<ListQuery>::from_query(uri.query().unwrap_or_default());
                Self::List {
                    page: query.ok()?.page.unwrap_or(1),
                }
            }
            // The console's own page and its API's description are not for visitors.
            ["assets", name] if !name.ends_with(".html") && !name.ends_with(".json") => {
                Self::Asset { name }
            }
            [id] => Self::Property { id: parse_id(id)? },
            [id, ""] => Self::Moved {
                to: format!("../{}", parse_id(id)?.cast_unsigned()),
            },
            [id, "scene.json"] => Self::Scene { id: parse_id(id)? },
            [id, name] => Self::Scenery {
                id: parse_id(id)?,
                name,
            },
            [id, level @ ("near" | "far"), name] => Self::Mesh {
                id: parse_id(id)?,
                index: name.strip_suffix(".glb")?.parse().ok()?,
                level: if level == "far" { FARTHEST_LEVEL } else { 0 },
            },
            _ => return None,
        };
        Some(path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    fn check(uri: &str, expected: Option<GalleryPath>) {
        assert_eq!(GalleryPath::parse(&uri.parse().unwrap()), expected, "{uri}");
    }

    #[test]
    fn paths_name_pages_and_files() {
        let moved = |to: &str| Some(GalleryPath::Moved { to: to.into() });
        check("/gallery", moved("gallery/"));
        check("/gallery/7/", moved("../7"));
        check(
            "/gallery/?utm=x&page=3",
            Some(GalleryPath::List { page: 3 }),
        );
        check("/gallery/7", Some(GalleryPath::Property { id: 7 }));
        check(
            "/gallery/7/near/2.glb",
            Some(GalleryPath::Mesh {
                id: 7,
                index: 2,
                level: 0,
            }),
        );
        for nothing in [
            "?page=x",
            "x",
            "7/near/2.glb/",
            "7/near/-1.glb",
            "assets/index.html",
            "assets/a/b.js",
        ] {
            check(&format!("/gallery/{nothing}"), None);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_redirect_never_leaves_the_gallery(rest in "(/|[0-9]{1,21}|\\.\\.|assets|far|%2f|[a-z.]{1,9}){0,6}") {
            let uri: Uri = format!("/gallery/{rest}").parse().unwrap();
            if let Some(GalleryPath::Moved { to }) = GalleryPath::parse(&uri) {
                prop_assert!(to.strip_prefix("../").and_then(parse_id).is_some(), "{to}");
            }
        }
    }
}
