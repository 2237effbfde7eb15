// A document's text with its marks. Offsets count code points, as Python does.
// Labels are drawn by CSS, so the element's text is exactly the document's.
export default {
  template: `
    <div class="text-view">
      <template v-for="piece in pieces" :key="piece.start">
        <span :data-start="piece.start" :class="classes(piece)" v-text="piece.text"></span>
        <button v-for="n in piece.ending.filter((n) => marks[n].label)"
          :class="['label', marks[n].kind, { chosen: n === chosen }]"
          :data-label="marks[n].label" :aria-label="marks[n].description"
          :title="marks[n].description" @click="$emit('mark', n)"
          @mouseenter="hovered = n" @mouseleave="hovered = null"></button>
      </template>
    </div>`,
  props: { pieces: Array, marks: Array, chosen: Number },
  emits: ["mark", "place", "span"],
  data: () => ({ hovered: null }),
  // A selection may begin or end outside the text, so the whole page is listened to.
  mounted() {
    addEventListener("mousedown", this.press, true);
    addEventListener("mouseup", this.release, true);
  },
  unmounted() {
    removeEventListener("mousedown", this.press, true);
    removeEventListener("mouseup", this.release, true);
  },
  methods: {
    labelled(piece) {
      return piece.inside.filter((n) => this.marks[n].label);
    },
    classes(piece) {
      const labelled = this.labelled(piece);
      const plain = piece.inside.filter((n) => !this.marks[n].label);
      return [
        labelled.length && `mark ${this.marks[labelled.at(-1)].kind}`,
        ...plain.map((n) => this.marks[n].kind),
        { overlap: labelled.length > 1, lit: labelled.includes(this.hovered ?? this.chosen) },
      ];
    },
    offset(node, at) {
      const before = new Range();
      before.selectNodeContents(this.$el);
      const first = this.pieces[0].start;
      if (before.comparePoint(node, at) < 0) return first;
      if (before.comparePoint(node, at) === 0) before.setEnd(node, at);
      return first + [...before.toString()].length;
    },
    selected() {
      const selection = getSelection();
      if (!selection.rangeCount || !this.pieces.length) return [0, 0];
      const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
      return [this.offset(startContainer, startOffset), this.offset(endContainer, endOffset)];
    },
    press({ button, target }) {
      const control = button || target.closest("button, .q-field, .q-checkbox");
      this.pressed = control ? null : { inside: this.$el.contains(target), was: this.selected() };
    },
    release({ target }) {
      if (!this.pressed) return;
      const [start, end] = this.selected(), { inside, was } = this.pressed;
      const piece = this.pieces.find((each) => each.start === Number(target.dataset?.start));
      this.pressed = null;
      if (!inside && start === was[0] && end === was[1]) return;
      if (start < end) this.$emit("span", { start, end });
      else if (piece && this.labelled(piece).length) this.$emit("mark", this.labelled(piece).at(-1));
      else if (piece) this.$emit("place", start);
    },
    async reveal() {
      await this.$nextTick();
      const focus = this.$el.querySelector(".focus");
      if (focus) focus.scrollIntoView({ block: "center" });
      else this.$el.closest(".scroll").scrollTop = 0;
    },
  },
};
