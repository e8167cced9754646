//! `property.glb` and `property.png`.
//!
//! A model is taken from its stored mesh. One that has none is taken as it was built, which needs no
//! bake. Each is read twice, since the GLB's head must say where everything lies.

use std::mem;

use ugc_core::formats::glb::Assembly;
use ugc_core::formats::{nif, png};
use ugc_core::geometry::Placement;
use ugc_core::make::{self, MakeError};
use ugc_core::property::{self, Stage};
use ugc_core::supervisor::Supervisor;

use super::archive::Packing;
use super::report::{Drawn, Report};
use super::{Export, ExportError, Host, Shared, is_about_its_input};
use crate::game_client::GameClient;
use crate::item::Folder;
use crate::jobs::holding::Holding;
use crate::jobs::{JobError, picture, prebuilt, stored_mesh};
use crate::platform::blocking;
use crate::property::{Contents, Layout, MeshCopy, MeshUse};
use crate::worker::WorkError;

const NEAREST_LEVEL: usize = 0;
/// Gives a model that is not stored its share of the picture's vertices.
const USUAL_BYTES_AS_BUILT: u64 = 8 << 20;

struct Draft {
    assembly: Assembly,
    stage: Stage,
}

/// A mesh that the GLB's head has room for.
struct Measured {
    folder: Folder,
    drawn: Drawn,
    /// Of its NIF.
    crc32: u32,
}

type LoadNif = Box<dyn FnOnce(&GameClient, &dyn Supervisor) -> Result<Vec<u8>, WorkError> + Send>;

impl<H: Host> Export<H> {
    pub(super) async fn add_glb_and_picture(
        &self,
        contents: &Contents,
        layout: &Layout,
        report: &mut Report,
    ) -> Result<(), ExportError> {
        let meshes = self.with_sizes(&layout.meshes).await;
        let draft = Shared::new(Draft {
            assembly: Assembly::default(),
            stage: picture::new_stage(&meshes, contents),
        });
        let mut measured = Vec::new();
        let mut marked = layout.lost.clone();
        for (mesh, size) in meshes {
            match self.measure_either_form(contents, mesh, size, &draft).await {
                Ok(found) => {
                    report.set_drawn(&mesh.copies, found.drawn);
                    measured.push(found);
                }
                Err(error) if is_about_its_input(&error) => {
                    for copy in &mesh.copies {
                        report.add_note(copy.row, error.to_string());
                    }
                    marked.extend(&mesh.copies);
                }
                Err(error) => return Err(error.into()),
            }
        }
        report.set_drawn(&marked, Drawn::Marker);

        let finished = self.finish(draft, contents, &marked).await?;
        self.add_file("property.png", Packing::AlreadyCompressed, finished.png)
            .await?;
        self.add_file("property.glb", Packing::Mesh, finished.head)
            .await?;
        for mesh in measured {
            self.append_content(mesh).await?;
        }
        self.append(finished.content_of_scenery).await
    }

    async fn with_sizes<'a>(&self, meshes: &'a [MeshUse]) -> Vec<(&'a MeshUse, u64)> {
        let stored_files = self.stored_files.clone();
        let folders: Vec<Folder> = meshes.iter().map(|mesh| mesh.folder).collect();
        let size_of = move |folder| stored_files.mesh_size(folder);
        let sizes: Vec<_> = blocking::run(|| folders.into_iter().map(size_of).collect()).await;
        let sizes = sizes
            .into_iter()
            .map(|size| size.unwrap_or(USUAL_BYTES_AS_BUILT));
        meshes.iter().zip(sizes).collect()
    }

    async fn measure_either_form(
        &self,
        contents: &Contents,
        mesh: &MeshUse,
        size: u64,
        draft: &Shared<Draft>,
    ) -> Result<Measured, JobError> {
        match self.measure(contents, mesh, size, Drawn::Made, draft).await {
            Err(error) if is_about_its_input(&error) => {
                self.measure(contents, mesh, size, Drawn::AsBuilt, draft)
                    .await
            }
            result => result,
        }
    }

    /// Also puts the mesh on the picture's stage.
    async fn measure(
        &self,
        contents: &Contents,
        mesh: &MeshUse,
        size: u64,
        drawn: Drawn,
        draft: &Shared<Draft>,
    ) -> Result<Measured, JobError> {
        let folder = mesh.folder;
        let load = self.loader(folder, drawn).await?;
        let placements = mesh.placements();
        let names = node_names(contents, &mesh.copies);
        let draft = draft.share();
        let step = self.host.work(move |client, supervisor| {
            let Draft { assembly, stage } = &mut *draft.lock();
            let bytes = stage.memory_bytes();
            let supervisor = &Holding { supervisor, bytes };
            let file = load(client, supervisor)?;
            let index = assembly.add_mesh(&nif::read_pausing(&file, NEAREST_LEVEL, supervisor)?)?;
            for (name, placement) in names.into_iter().zip(&placements) {
                assembly.add_node(name, index, placement);
            }
            // The GLB has it now, so the export must go on with it.
            if let Err(MakeError::Cancelled(stop)) =
                stage.add_model(&file, size, &placements, supervisor)
            {
                return Err(stop.into());
            }
            Ok(crc32fast::hash(&file))
        });
        Ok(Measured {
            folder,
            drawn,
            crc32: step.await?,
        })
    }

    async fn loader(&self, folder: Folder, drawn: Drawn) -> Result<LoadNif, JobError> {
        if drawn == Drawn::Made {
            let stored_files = self.stored_files.clone();
            return Ok(Box::new(move |_, supervisor| {
                stored_mesh::read_from(&stored_files, folder, supervisor)
            }));
        }
        let mut source = None;
        if let Some(model) = folder.item() {
            source = Some(
                self.host
                    .source(model.id)
                    .await?
                    .ok_or(JobError::RowIsGone)?,
            );
        }
        let settings = self.settings.clone();
        Ok(Box::new(move |client, supervisor| {
            let source = match source {
                Some(source) => source,
                None => prebuilt::lxfml(client, folder.id(), supervisor)?,
            };
            Ok(make::as_built(
                &client.library,
                &source,
                folder.id(),
                &settings,
                supervisor,
            )?)
        }))
    }

    /// Adds the markers and the ground.
    async fn finish(
        &self,
        draft: Shared<Draft>,
        contents: &Contents,
        marked: &[MeshCopy],
    ) -> Result<Finished, JobError> {
        let zone = contents.property.zone;
        let mut markers = Vec::new();
        for (name, copy) in node_names(contents, marked).into_iter().zip(marked) {
            markers.push((format!("Marker for {name}"), Placement::at(copy.marker)));
        }
        let step = self.host.work(move |client, supervisor| {
            let Draft { assembly, stage } = &mut *draft.lock();
            let bytes = stage.memory_bytes();
            let supervisor = &Holding { supervisor, bytes };
            let plot = picture::plot_of(client, zone, supervisor)?;
            for (_, placement) in &markers {
                stage.add_marker(placement.translation);
            }
            let mut content_of_scenery =
                add_scenery(assembly, &property::marker(), markers, supervisor)?;
            if let Some(plot) = &plot {
                let nodes = vec![("Ground".into(), Placement::IDENTITY)];
                content_of_scenery.extend(add_scenery(
                    assembly,
                    &plot.ground(),
                    nodes,
                    supervisor,
                )?);
            }
            Ok(Finished {
                png: png::write_compact(&stage.draw(plot.as_ref(), supervisor)?),
                head: mem::take(assembly).into_head(supervisor)?,
                content_of_scenery,
            })
        });
        step.await
    }

    async fn append_content(&self, mesh: Measured) -> Result<(), ExportError> {
        let write = async {
            let load = self.loader(mesh.folder, mesh.drawn).await?;
            let archive = self.archive.share();
            let step = self.host.work(move |client, supervisor| {
                let file = load(client, supervisor)?;
                if crc32fast::hash(&file) != mesh.crc32 {
                    return Err(MakeError::Input("it has changed".into()).into());
                }
                let scene = nif::read_pausing(&file, NEAREST_LEVEL, supervisor)?;
                drop(file);
                let content = Assembly::content_of(&scene, supervisor)?;
                drop(scene);
                archive.lock().write(&content, supervisor)
            });
            step.await
        };
        match write.await {
            Ok(()) => self.send_what_is_written().await,
            Err(error) if is_about_its_input(&error) => Err(ExportError::Changed(mesh.folder)),
            Err(error) => Err(error.into()),
        }
    }
}

struct Finished {
    png: Vec<u8>,
    head: Vec<u8>,
    /// It comes after that of the models.
    content_of_scenery: Vec<u8>,
}

/// Returns its content, which is empty if it is left out.
fn add_scenery(
    assembly: &mut Assembly,
    scene: &nif::Scene,
    nodes: Vec<(String, Placement)>,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, WorkError> {
    if nodes.is_empty() {
        return Ok(Vec::new());
    }
    let Ok(index) = assembly.add_mesh(scene) else {
        return Ok(Vec::new());
    };
    for (name, placement) in nodes {
        assembly.add_node(name, index, &placement);
    }
    Ok(Assembly::content_of(scene, supervisor)?)
}

/// Each is its row's id, as in `placements.json`.
fn node_names(contents: &Contents, copies: &[MeshCopy]) -> Vec<String> {
    let name = |copy: &MeshCopy| contents.placed[copy.row].id.to_string();
    copies.iter().map(name).collect()
}
