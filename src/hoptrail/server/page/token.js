// The bearer token: asked for in a dialog, and kept for the life of the tab.
// The window gets a "token" event whenever one is given.

const KEY = "hoptrail-token";
const dialog = document.getElementById("token");
let current = null;
let pending = null;
try {
  current = sessionStorage.getItem(KEY);
} catch {
  // A browser that forbids storage asks again after a reload.
}

export const token = () => current;

/** Resolves to whether one was given. Requests that were refused together share one dialog. */
export function askForToken() {
  pending ??= new Promise((resolve) => {
    const input = dialog.querySelector("input");
    dialog.querySelector(".error").textContent = current ? "That token was refused." : "";
    dialog.returnValue = input.value = "";
    dialog.onclose = () => {
      pending = null;
      if (dialog.returnValue) keep(input.value.trim());
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return pending;
}

function keep(given) {
  current = given;
  dispatchEvent(new Event("token"));
  try {
    sessionStorage.setItem(KEY, given);
  } catch {
    // A browser that forbids storage asks again after a reload.
  }
}
