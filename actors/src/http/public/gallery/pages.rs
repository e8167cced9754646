//! The gallery's HTML. It is written on the server, since a chat program runs no script to preview
//! a link. maud escapes all text that goes in.

use maud::{DOCTYPE, Markup, html};
use ugc_core::property::Stage;

use crate::http::scene::PICTURE;
use crate::poller::Exhibit;

const TITLE: &str = "Property gallery";

pub struct Tile {
    pub exhibit: Exhibit,
    pub has_picture: bool,
}

/// What a link to a page unfurls to.
struct Preview<'a> {
    title: &'a str,
    description: &'a str,
    url: String,
    /// The one whose picture is shown.
    pictured: Option<&'a Tile>,
    base_url: &'a str,
}

impl Tile {
    fn title(&self) -> &str {
        match self.exhibit.name.trim() {
            "" => "Unnamed property",
            name => name,
        }
    }

    fn byline(&self) -> String {
        let Exhibit { builder, world, .. } = &self.exhibit;
        if builder.is_empty() {
            return format!("On {world}");
        }
        format!("Built by {builder} on {world}")
    }

    fn picture_path(&self) -> String {
        format!("{}/{PICTURE}", self.exhibit.id)
    }

    fn picture(&self) -> Markup {
        html! {
            @if self.has_picture {
                img.picture src=(self.picture_path()) alt="" loading="lazy";
            } @else {
                span.picture { "No picture yet" }
            }
        }
    }
}

/// `page` counts from 1.
pub fn list(tiles: &[Tile], page: usize, pages: usize, base_url: &str) -> Markup {
    let preview = Preview {
        title: TITLE,
        description: "What the players of this server have built.",
        url: base_url.into(),
        pictured: tiles.iter().find(|tile| tile.has_picture),
        base_url,
    };
    let content = html! {
        h1 { "What players have built" }
        @if tiles.is_empty() {
            p { "Nothing is on show yet. A property appears here once it is public and approved." }
        }
        div.properties {
            @for tile in tiles {
                a.card.tile href=(tile.exhibit.id) {
                    (tile.picture())
                    strong { (tile.title()) }
                    span.quiet { (tile.byline()) }
                }
            }
        }
        @if pages > 1 {
            div.bar {
                @if page > 1 { a.button href={ "?page=" (page - 1) } { "Previous" } }
                span.quiet { "Page " (page) " of " (pages) }
                @if page < pages { a.button href={ "?page=" (page + 1) } { "Next" } }
            }
        }
    };
    frame(&preview, content)
}

pub fn property(tile: &Tile, base_url: &str) -> Markup {
    let id = tile.exhibit.id;
    let byline = tile.byline();
    let preview = Preview {
        title: tile.title(),
        description: &byline,
        url: format!("{base_url}{id}"),
        pictured: Some(tile).filter(|tile| tile.has_picture),
        base_url,
    };
    let content = html! {
        h1 { (tile.title()) }
        p { (byline) }
        // The script puts the 3D view in the picture's place.
        div.card #exhibit data-scene={ (id) "/scene.json" } { (tile.picture()) }
        script type="module" src="assets/gallery.js" {}
    };
    frame(&preview, content)
}

fn frame(preview: &Preview, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (preview.title) }
                (open_graph(preview))
                link rel="icon" href="assets/icon.svg";
                link rel="stylesheet" href="assets/style.css";
            }
            body {
                header {
                    a.brand href="./" {
                        img src="assets/icon.svg" alt="" width="26" height="26";
                        (TITLE)
                    }
                }
                main { (content) }
            }
        }
    }
}

fn open_graph(preview: &Preview) -> Markup {
    html! {
        meta property="og:type" content="website";
        meta property="og:site_name" content=(TITLE);
        meta property="og:title" content=(preview.title);
        meta property="og:description" content=(preview.description);
        meta property="og:url" content=(preview.url);
        @if let Some(tile) = preview.pictured {
            meta property="og:image" content={ (preview.base_url) (tile.picture_path()) };
            meta property="og:image:width" content=(Stage::WIDTH);
            meta property="og:image:height" content=(Stage::HEIGHT);
            meta name="twitter:card" content="summary_large_image";
        }
    }
}

/// It loads nothing, since it may stand at any depth and be the answer to too many requests.
pub fn denial(text: &str) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (TITLE) }
            }
            body { h1 { (TITLE) } p { (text) } }
        }
    }
}
