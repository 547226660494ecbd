package wire

import (
	"net/http"
	"strings"

	"github.com/quintet-ml/quintet/seldon-operator/internal/inference"
)

// Headers with a meaning on the data plane.
const (
	// ModelHeader names the target, and wins over the path.
	ModelHeader = "Seldon-Model"
	// InternalModelHeader tells an agent which version to call.
	InternalModelHeader = "Seldon-Internal-Model"
	// NotLoadedHeader is how an agent says that another replica should be tried.
	NotLoadedHeader = "Quintet-Not-Loaded"
)

// Action is what a request asks for.
type Action int

// The actions. Those from Infer on are about a model.
const (
	ServerLive Action = iota
	ServerReady
	ServerMetadata
	Infer
	Stream
	// Generate is a server's own text API, which is passed on unread.
	Generate
	ModelReady
	ModelMetadata
)

// Route is a request's method and path, understood.
type Route struct {
	Action Action
	GRPC   bool
	// Name is the target in a REST path. One under /v2/pipelines gets PipelineSuffix.
	Name string
	// tail is the path after the name, or all of it for gRPC.
	tail string
}

// PipelineSuffix and ExperimentSuffix mark a target that is no model.
const PipelineSuffix, ExperimentSuffix = ".pipeline", ".experiment"

// GRPCInfer is the route of ModelInfer.
var GRPCInfer = Route{Action: Infer, GRPC: true, tail: inference.GRPCInferenceService_ModelInfer_FullMethodName}

var (
	grpcActions = map[string]Action{
		inference.GRPCInferenceService_ServerLive_FullMethodName:       ServerLive,
		inference.GRPCInferenceService_ServerReady_FullMethodName:      ServerReady,
		inference.GRPCInferenceService_ServerMetadata_FullMethodName:   ServerMetadata,
		inference.GRPCInferenceService_ModelInfer_FullMethodName:       Infer,
		inference.GRPCInferenceService_ModelStreamInfer_FullMethodName: Stream,
		inference.GRPCInferenceService_ModelReady_FullMethodName:       ModelReady,
		inference.GRPCInferenceService_ModelMetadata_FullMethodName:    ModelMetadata,
	}
	serverActions = map[string]Action{"/v2": ServerMetadata, "/v2/health/live": ServerLive, "/v2/health/ready": ServerReady}
	modelActions  = map[string]Action{
		"": ModelMetadata, "ready": ModelReady, "infer": Infer, "generate": Generate, "infer_stream": Stream, "generate_stream": Stream,
	}
)

// ParseRoute knows inference calls only. The repository calls are not among them, so no proxy passes them on.
func ParseRoute(r *http.Request) (Route, error) {
	if IsGRPC(r) {
		action, known := grpcActions[r.URL.Path]
		if !known {
			return Route{GRPC: true}, NoRoute.Errorf("there is no method %.200q", r.URL.Path)
		}
		return Route{Action: action, GRPC: true, tail: r.URL.Path}, nil
	}
	route, known := parsePath(strings.TrimSuffix(r.URL.Path, "/"))
	if !known {
		return route, NoRoute.Errorf("there is no path %.200q; to get a prediction, POST to /v2/models/NAME/infer", r.URL.Path)
	}
	if r.Method != route.Method() {
		return route, WrongMethod.Errorf("%.200q takes %s, not %s", r.URL.Path, route.Method(), r.Method)
	}
	return route, nil
}

func parsePath(path string) (route Route, known bool) {
	if route.Action, known = serverActions[path]; known {
		return route, true
	}
	rest, isModel := strings.CutPrefix(path, "/v2/models/")
	if !isModel {
		if rest, known = strings.CutPrefix(path, "/v2/pipelines/"); !known {
			return route, false
		}
	}
	name, verb, _ := strings.Cut(rest, "/")
	route.Name, route.tail = name, rest[len(name):]
	if !isModel && !strings.HasSuffix(name, PipelineSuffix) && !strings.HasSuffix(name, ExperimentSuffix) {
		route.Name += PipelineSuffix
	}
	if versioned, has := strings.CutPrefix(verb, "versions/"); has {
		var version string
		if version, verb, _ = strings.Cut(versioned, "/"); version == "" || strings.Trim(version, "0123456789") != "" {
			return route, false
		}
	}
	route.Action, known = modelActions[verb]
	return route, known && name != ""
}

// Method is the route's HTTP method.
func (r Route) Method() string {
	if r.GRPC || r.Action == Infer || r.Action == Stream || r.Action == Generate {
		return http.MethodPost
	}
	return http.MethodGet
}

// Path is the route's path for a model of this name.
func (r Route) Path(model string) string {
	if r.GRPC {
		return r.tail
	}
	return "/v2/models/" + model + r.tail
}

// Version is the version in a REST path, or "".
func (r Route) Version() string {
	if versioned, has := strings.CutPrefix(r.tail, "/versions/"); has {
		version, _, _ := strings.Cut(versioned, "/")
		return version
	}
	return ""
}

// Protocol labels the route in metrics.
func (r Route) Protocol() string {
	if r.GRPC {
		return "grpc"
	}
	return "rest"
}
