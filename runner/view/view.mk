$(BUILD)/obj/runner/view/summary_html.o: runner/view/summary.css
