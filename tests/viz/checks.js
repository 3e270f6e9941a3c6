// What the tests ask of a player's page, in any browser. Evaluating this file defines `checks`.
window.checks = (() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (selector) => document.querySelector(selector).textContent;
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  // One transition's end can start another, in the elements inside.
  function settle() {
    for (let round = 0; round < 4; round++) {
      all(".part").forEach((part) => getComputedStyle(part).visibility);
      document.getAnimations().forEach((animation) => animation.finish());
    }
  }

  const box = (element) => element.getBoundingClientRect();
  const touch = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 4 && b.top < a.bottom - 4;
  const onScreen = (element) => box(element).right > 6 && box(element).left < innerWidth - 6;
  const shown = (element) => getComputedStyle(element).visibility === "visible" && onScreen(element);

  function pointsOn(link) {
    const length = link.getTotalLength(), matrix = link.getScreenCTM();
    return Array.from({ length: 25 }, (_, at) => link.getPointAtLength((length * at) / 24).matrixTransform(matrix));
  }

  function faultsNow(smallestTarget) {
    settle();
    const found = [], stage = document.querySelector("svg"), zoom = box(stage).width / stage.viewBox.baseVal.width;
    const labels = all("svg text").filter((each) => each.textContent && shown(each)).map((each) => [each, box(each)]);
    const points = all(".link:not(.hidden)").flatMap(pointsOn);
    labels.forEach(([label, own], at) => {
      const fault = (what) => found.push(`${label.textContent}: ${what}`), chip = label.parentNode.querySelector(":scope > rect");
      if (parseFloat(getComputedStyle(label).fontSize) * zoom < 11) fault("too small");
      if (own.left < 0 || own.right > box(stage).right || own.bottom > box(stage).bottom + 1) fault("off the stage");
      if (chip && (own.left < box(chip).left - 1 || own.right > box(chip).right + 1)) fault("outside its box");
      if (points.some(({ x, y }) => x > own.left && x < own.right && y > own.top + 2 && y < own.bottom - 2)) fault("struck through");
      for (const [other, theirs] of labels.slice(at + 1)) if (touch(own, theirs)) fault(`touches ${other.textContent}`);
    });
    for (const target of all("button, input, .sprite:not(.hidden)").filter((each) => box(each).width)) {
      if (Math.min(box(target).width, box(target).height) < smallestTarget - 0.5) found.push(`${target.textContent}: hard to tap`);
    }
    for (const part of [document.documentElement, ...all("nav, nav button, #sentence, #room, footer div")]) {
      if (part.scrollHeight > part.clientHeight + 1 || part.scrollWidth > part.clientWidth + 1) found.push(`${part.id || part.tagName} overflows`);
    }
    return found;
  }

  const sprites = (kind) => all(`[data-kind=${kind}]`).map((each) => [each.querySelector("title").textContent, each.matches(".lit")]);

  return {
    // At every step of every job.
    layout(smallestTarget) {
      const found = [], place = () => `${all("#jobs button").findIndex((tab) => tab.matches("[aria-pressed=true]"))} ${text("[aria-current=step]")}`;
      press("Home");
      for (let last = null; last !== place(); press("ArrowRight")) {
        last = place();
        found.push(...faultsNow(smallestTarget).map((fault) => `${last}: ${fault}`));
      }
      return found;
    },

    // Choose some of the things of one kind, and see what lights up in each job, the last first.
    follow(kind) {
      const seen = [];
      for (const at of [0, 1, -1]) {
        press("Escape"), press("Home"), press("End");
        const chosen = all(`[data-kind=${kind}]`).at(at);
        if (!chosen) continue;
        click(chosen);
        const one = { title: chosen.querySelector("title").textContent, status: text("#status"), outputs: sprites("output"), records: [sprites("record")] };
        while (!document.getElementById("earlier").hidden) {
          click(document.getElementById("earlier"));
          one.records.push(sprites("record"));
        }
        seen.push(one);
      }
      return seen;
    },
  };
})();
