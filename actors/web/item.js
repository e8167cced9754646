// One item: its mesh in 3D, its icons, its stats and its downloads.

import * as api from "./api.js";
import {
  actionButton,
  box,
  card,
  element,
  messageOf,
  note,
  problem,
  select,
  stateLabel,
  table,
} from "./dom.js";
import { count, kindName, moment } from "./format.js";
import { readGlb } from "./glb.js";
import { icon } from "./items.js";
import { Viewer } from "./viewer.js";

const PENDING_REFRESH_MS = 1000;

/** @param {HTMLElement} main @param {{ kind: string, id: string }} which @param {AbortSignal} signal */
export async function showItem(main, which, signal) {
  const item = await api.item(which, signal);
  const watch = () =>
    setTimeout(async () => {
      const now = await api.item(which, signal).catch(() => null);
      if (now?.state === "pending") watch();
      else if (now) dispatchEvent(new HashChangeEvent("hashchange"));
    }, PENDING_REFRESH_MS);
  const remake = () => api.remake({ scope: "one", ...which }).finally(watch);
  if (item.state === "pending") watch();

  const evicted = item.state === "done" && !item.stored;
  const facts = `${item.owner || "Unknown owner"}. Attempts: ${item.attempts}, the last: ${moment(item.processedAt)}.`;
  main.replaceChildren(
    element("h1", {}, `${kindName(item.kind)} ${item.id}`),
    box(
      "bar",
      stateLabel(item.state),
      element("span", {}, facts),
      actionButton("Make again", remake),
    ),
    box(
      "stack",
      item.error && problem(item.error),
      evicted && note("Its files were evicted. They are made again when a player needs them."),
      box(
        "columns",
        meshCard(item, signal),
        box("stack", icons(item), stats(item), downloads(item)),
      ),
    ),
  );
}

/** @param {api.Item} item @param {AbortSignal} signal */
function meshCard(item, signal) {
  const isModel = item.kind === "model";
  /** @type {[string, string, boolean][]} */
  const versions = [
    ["now", "Now", item.stored || !isModel],
    ["before", "Before", isModel && item.hasPrevious],
    ["built", "As built", isModel],
  ];
  const version = select(
    "version",
    versions.filter(([, , exists]) => exists).map(([value, text]) => [value, text]),
  );
  const level = select(
    "level",
    (item.stats?.lods ?? [{ lod: 0 }]).map(({ lod }, index) => [String(index), String(lod)]),
  );
  const [wireframe, color, light] = [
    element("input", { type: "checkbox", name: "wireframe" }),
    element("input", { type: "checkbox", name: "color", checked: true }),
    element("input", { type: "checkbox", name: "light", checked: true }),
  ];
  const canvas = element("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: "The mesh. Arrow keys turn it, and plus and minus zoom.",
  });
  const caption = element("p", { className: "quiet", id: "caption", role: "status" });
  const viewer = Viewer.on(canvas, signal);
  if (!viewer) return card("Mesh", note("This browser has no WebGL 2."));

  let loads = 0;
  const load = async () => {
    const own = ++loads;
    const isBaked = isModel && version.value !== "built";
    level.disabled = !isBaked;
    // Only the nearest level is kept without its light, and telling colour from light takes both.
    const hasUnlit = isBaked && level.value === "0";
    light.disabled = !hasUnlit;
    caption.textContent = "Loading…";
    const mesh = async (/** @type {boolean} */ unlit) => {
      const query = `version=${version.value}&level=${level.value}&unlit=${unlit}`;
      return readGlb(
        await (
          await api.request(`${api.itemPath(item)}/model.glb?${query}`, { signal })
        ).arrayBuffer(),
      );
    };
    try {
      const [lit, unlit] = await Promise.all([
        mesh(false),
        hasUnlit ? mesh(true).catch(() => undefined) : undefined,
      ]);
      if (own !== loads) return;
      viewer.show(lit, unlit);
      const triangles = lit.reduce((sum, part) => sum + part.indices.length / 3, 0);
      caption.textContent = `${count(triangles)} triangles. Drag or use the arrow keys to turn; scroll, pinch, + or − to zoom.`;
    } catch (error) {
      if (own !== loads) return;
      viewer.show([]);
      caption.textContent = `There is no mesh to show: ${messageOf(error)}`;
    }
  };
  version.onchange = level.onchange = load;
  wireframe.onchange =
    color.onchange =
    light.onchange =
      () =>
        viewer.restyle({
          wireframe: wireframe.checked,
          color: color.checked,
          light: light.checked,
        });
  load();

  const controls = box(
    "bar",
    element("label", {}, "Version", version),
    element("label", {}, "Level", level),
    element("label", {}, wireframe, "Wireframe"),
    element("label", {}, color, "Colour"),
    element("label", {}, light, "Baked light"),
  );
  return card("Mesh", canvas, controls, caption);
}

/** @param {api.Item} item */
function icons(item) {
  /** @param {string} text @param {string} name */
  const figure = (text, name) =>
    element("figure", {}, icon(item, name), element("figcaption", { className: "quiet" }, text));
  return card(
    "Icon",
    box(
      "bar",
      figure("Now", "icon.png"),
      item.hasPrevious && figure("Before", "previous.icon.png"),
    ),
  );
}

/** @param {api.Stats} stats @returns {Map<string, number | undefined>} */
function figuresOf({ bricks, lods, ms, physics }) {
  /** @type {(level: api.LevelStats) => [string, number][]} */
  const ofLevel = ({ lod, opaqueBefore, opaqueAfter, transparent, vertices, shapes }) => [
    [`Level ${lod} triangles as built`, opaqueBefore + transparent],
    [`Level ${lod} triangles`, opaqueAfter + transparent],
    [`Level ${lod} vertices`, vertices],
    [`Level ${lod} shapes`, shapes],
  ];
  return new Map([
    ["Bricks", bricks],
    ...lods.flatMap(ofLevel),
    ["Collision boxes", physics?.boxes],
    ["Milliseconds", ms.total],
  ]);
}

/** @param {api.Item} item */
function stats({ stats, previousStats, modules }) {
  if (!stats) return modules && card("Modules", element("p", {}, modules));
  const before = previousStats && figuresOf(previousStats);
  const rows = [...figuresOf(stats)].flatMap(([name, value]) => {
    if (value === undefined) return [];
    const change = value - (before?.get(name) ?? value);
    return [
      [name, count(value), ...(before ? [change > 0 ? `+${count(change)}` : count(change)] : [])],
    ];
  });
  const missing =
    stats.missingDesigns &&
    note(`Designs that the client lacks: ${stats.missingDesigns.join(", ")}`);
  return card(
    "Stats",
    table(["Figure", "Now", ...(before ? ["Change"] : [])], rows),
    missing,
    ...(stats.notes ?? []).map((text) => note(text)),
  );
}

/** @param {api.Item} item */
function downloads(item) {
  /** @param {string} extension */
  const link = (extension) =>
    element(
      "a",
      {
        className: "button",
        href: `api/${api.itemPath(item)}/model.${extension}`,
        download: `${item.id}.${extension}`,
      },
      extension.toUpperCase(),
    );
  const formats =
    item.kind === "model" ? ["lxfml", ...(item.stored ? ["nif", "glb"] : [])] : ["glb"];
  return card("Download", box("bar", ...formats.map(link)));
}
