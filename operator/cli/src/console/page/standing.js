// How each standing of an install is worded and coloured, in the order of the list.

export const STANDINGS = {
  refused: { label: "Awaiting acceptance", tone: "bad" },
  failing: { label: "Failing", tone: "note" },
  update: { label: "Update available", tone: "accent" },
  working: { label: "In progress", tone: "plain" },
  installed: { label: "Installed", tone: "good" },
};
