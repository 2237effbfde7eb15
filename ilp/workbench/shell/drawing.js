// A picture in SVG, made of elements and never of markup, so that any text in it stays text.
import { h } from "vue";

export default {
  props: { shapes: Array, width: Number, height: Number },
  emits: ["pick"],
  methods: {
    draw([tag, { pick, ...attributes }, content]) {
      if (pick !== undefined) {
        Object.assign(attributes, {
          role: "button",
          tabindex: 0,
          onClick: () => this.$emit("pick", pick),
          onKeydown: (event) => event.key === "Enter" && this.$emit("pick", pick),
        });
      }
      return h(tag, attributes, Array.isArray(content) ? content.map(this.draw) : content);
    },
  },
  render() {
    const style = { "--width": `${this.width}px`, "--height": `${this.height}px` };
    const viewBox = `0 0 ${this.width} ${this.height}`;
    return h("div", { class: "drawing" }, h("svg", { viewBox, style }, this.shapes.map(this.draw)));
  },
};
