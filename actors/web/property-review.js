// The card in which a property is approved or rejected, and the keys that step through those that
// await review.

import * as api from "./api.js";
import { box, card, element, note } from "./dom.js";
import { counted, propertyName } from "./format.js";
import { patch } from "./patch.js";
import { CONFLICT, messageOf, RequestFailure } from "./request.js";
import { toast } from "./toast.js";

const MAX_REASON_LENGTH = 300;
// A, S, D and W walk, so none of them gives a verdict.
const KEYS =
  "Keys: Y approves, X goes to the reason and Enter sends it, N and P go to the next and the " +
  "previous property that awaits review.";
const NOT_ALL_SHOWN =
  "Not approved yet: the 3D view does not show all of its models. Approve once more to do so " +
  "all the same.";
const WHILE_LOADED =
  "A world that has this property loaded keeps its old verdict until it stops, and an edit by the " +
  "owner ends any verdict.";

/**
 * @typedef {object} Surroundings
 * @property {() => boolean} isLoaded Whether the 3D view shows all that it can.
 * @property {() => boolean} hidesModels Whether that is less than all.
 * @property {() => void} onRecorded Unless the page goes on to another property.
 * @property {() => void} onRefused Since the property has changed.
 */

export class ReviewCard {
  #standing = box("");
  #steps = box("bar");
  #reason = element("input", {
    type: "text",
    name: "reason",
    required: true,
    pattern: ".*\\S.*",
    maxLength: MAX_REASON_LENGTH,
    placeholder: "Reason, for the owner",
    ariaLabel: "The reason, which the owner gets as mail",
  });
  /** @type {api.Property | null} */
  #property = null;
  #isSending = false;
  /** That of the property of which the moderator was told that not all is shown. */
  #warnedToken = "";
  #lifetime;
  #surroundings;

  /**
   * @param {AbortSignal} lifetime
   * @param {Surroundings} surroundings
   */
  constructor(lifetime, surroundings) {
    this.#lifetime = lifetime;
    this.#surroundings = surroundings;
    const approve = element("button", { type: "button", name: "approve" }, "Approve");
    approve.onclick = () => this.#approve();
    const reject = element("button", { name: "reject" }, "Reject");
    const rejection = element("form", { className: "rejection" }, this.#reason, reject);
    rejection.onsubmit = (event) => {
      event.preventDefault();
      this.#send(this.#reason.value);
    };
    document.addEventListener("keydown", (event) => this.#press(event), { signal: lifetime });
    this.root = card(
      "Review",
      this.#standing,
      box("bar", approve),
      rejection,
      this.#steps,
      note(KEYS),
      note(WHILE_LOADED),
    );
  }

  /** @param {api.Property | null} property With null, no verdict can be given. */
  show(property) {
    this.#property = property;
    if (!property) {
      return;
    }
    const { toReview, rejectionReason, verdict } = property;
    const waiting =
      toReview === 0
        ? "No property awaits"
        : counted(toReview, "property awaits", "properties await");
    patch(
      this.#standing,
      verdict === "rejected" ? element("p", {}, `It was rejected: ${rejectionReason}`) : null,
      element("p", {}, `${waiting} review.`),
    );
    patch(
      this.#steps,
      stepLink("Previous", property.previousToReview),
      stepLink("Next", property.nextToReview),
    );
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target === this.#reason && event.key === "Escape") {
      this.#reason.blur();
    }
    const isTyping = event.target instanceof HTMLInputElement;
    const isBrowserShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isBrowserShortcut || event.repeat || event.defaultPrevented) {
      return;
    }
    /** @type {Record<string, () => void>} */
    const actions = {
      y: () => this.#approveIfWaiting(),
      x: () => this.#reason.focus(),
      n: () => goTo(this.#property?.nextToReview),
      p: () => goTo(this.#property?.previousToReview),
    };
    const action = actions[event.key.toLowerCase()];
    if (action) {
      event.preventDefault();
      action();
    }
  }

  /** A stray key must not overturn a verdict. */
  #approveIfWaiting() {
    if (this.#property && !awaitsReview(this.#property)) {
      toast("It does not await review. The button approves it all the same.");
    } else {
      this.#approve();
    }
  }

  #approve() {
    const token = this.#property?.token ?? "";
    if (!this.#surroundings.isLoaded()) {
      // A second press would otherwise approve the next property unseen.
      toast("Not approved: wait until all of its models are shown.");
    } else if (this.#surroundings.hidesModels() && token !== this.#warnedToken) {
      this.#warnedToken = token;
      toast(NOT_ALL_SHOWN);
    } else {
      this.#send(null);
    }
  }

  /** @param {string | null} reason Null approves. */
  async #send(reason) {
    const property = this.#property;
    if (!property || this.#isSending) {
      return;
    }
    const { id, token } = property;
    this.#isSending = true;
    try {
      const { isMailed } = await api.giveVerdict(
        id,
        reason === null ? { verdict: "approve", token } : { verdict: "reject", token, reason },
      );
      const mail = isMailed
        ? "Its owner has got the reason as mail."
        : "No mail could be sent to its owner.";
      const name = `“${propertyName(property)}”`;
      this.#goOn(property, reason === null ? `Approved ${name}.` : `Rejected ${name}. ${mail}`);
    } catch (error) {
      toast(messageOf(error));
      if (error instanceof RequestFailure && error.status === CONFLICT) {
        this.#surroundings.onRefused();
      }
    } finally {
      this.#isSending = false;
    }
  }

  /**
   * @param {api.Property} judged
   * @param {string} message
   */
  #goOn(judged, message) {
    // Its token is spent.
    this.#property = null;
    this.#reason.value = "";
    this.#reason.blur();
    if (awaitsReview(judged) && judged.nextToReview && !this.#lifetime.aborted) {
      // A new page clears the message, so it comes after that.
      addEventListener("hashchange", () => toast(message), { once: true });
      goTo(judged.nextToReview);
    } else {
      toast(message);
      this.#surroundings.onRecorded();
    }
  }
}

/** @param {api.Property} property */
function awaitsReview({ verdict, isRenamed }) {
  return verdict === "awaiting" || isRenamed;
}

/**
 * @param {string} text
 * @param {string | null} id
 */
function stepLink(text, id) {
  if (!id) {
    return null;
  }
  const href = `#/${api.propertyPath(id)}`;
  return element("a", { className: "button", id: `${text.toLowerCase()}-to-review`, href }, text);
}

/** @param {string | null | undefined} id */
function goTo(id) {
  if (id) {
    location.hash = `#/${api.propertyPath(id)}`;
  } else {
    toast("No other property awaits review.");
  }
}
