// Fills in what Go gives for each case of ../recorded/templates.json and ../recorded/jsonpath.json.
// Add a case to either file, then: go run .
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"
)

type recording struct {
	Trial    json.RawMessage `json:"trial"`
	Object   json.RawMessage `json:"object"`
	Document json.RawMessage `json:"document"`
	Cases    [][2]*string    `json:"cases"` // The input, then the output, or null for an error.
}

type metadata struct {
	Name, Namespace, GenerateName, UID string
	Labels, Annotations                map[string]string
	Finalizers                         []string
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func render(file recording, text string) (string, bool) {
	var trial struct {
		Metadata metadata
		Spec     struct {
			Assignments []struct {
				Name  string
				Value intstr.IntOrString
			}
		}
	}
	must(json.Unmarshal(file.Trial, &trial))
	var data struct {
		Trial  metadata
		Values map[string]any
		Target struct{ Object map[string]any }
	}
	data.Trial, data.Values = trial.Metadata, map[string]any{}
	for _, assignment := range trial.Spec.Assignments {
		data.Values[assignment.Name] = assignment.Value.IntVal
		if assignment.Value.Type == intstr.String {
			data.Values[assignment.Name] = assignment.Value.StrVal
		}
	}
	must(kjson.Unmarshal(file.Object, &data.Target.Object))
	parsed, err := template.New("case").Funcs(sprig.TxtFuncMap()).Parse(text)
	var out strings.Builder
	ok := err == nil && parsed.Execute(&out, data) == nil
	return out.String(), ok
}

func find(file recording, query string) (string, bool) {
	var document any
	must(json.Unmarshal(file.Document, &document))
	path := jsonpath.New("case")
	if path.Parse(query) != nil {
		return "", false
	}
	results, err := path.FindResults(document)
	if err != nil || len(results) != 1 || len(results[0]) != 1 {
		return "", false
	}
	match := results[0][0].Interface()
	number, ok := match.(float64)
	if text, isText := match.(string); isText {
		number, err = strconv.ParseFloat(text, 64)
		ok = err == nil
	}
	return strconv.FormatFloat(number, 'f', -1, 64), ok
}

// Rewrites the cases, one to a line, and leaves what stands before them.
func record(path string, run func(recording, string) (string, bool)) {
	text, err := os.ReadFile(path)
	must(err)
	var file recording
	must(json.Unmarshal(text, &file))
	var lines []string
	for _, each := range file.Cases {
		each[1] = nil
		if output, ok := run(file, *each[0]); ok {
			each[1] = &output
		}
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		must(encoder.Encode(each))
		lines = append(lines, strings.TrimSpace(line.String()))
	}
	head, _, _ := bytes.Cut(text, []byte(`"cases":`))
	must(os.WriteFile(path, []byte(string(head)+"\"cases\": [\n"+strings.Join(lines, ",\n")+"\n]}\n"), 0o644))
}

func main() {
	record("../recorded/templates.json", render)
	record("../recorded/jsonpath.json", find)
}
