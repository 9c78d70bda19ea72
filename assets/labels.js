// What a slider's thumb says while it is dragged, for sliders that hold a logarithm.
window.dashMantineFunctions = { powerOfTwo: (value) => String(Number((2 ** value).toPrecision(2))) };
