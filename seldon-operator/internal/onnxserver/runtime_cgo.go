//go:build cgo

package onnxserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/quintet-ml/quintet/seldon-operator/internal/oip"
	"github.com/quintet-ml/quintet/seldon-operator/internal/onnxfile"
)

func startRuntime(library string) error {
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("loading ONNX Runtime from %s: %w", library, err)
	}
	return ort.DisableTelemetry()
}

type ortSession struct {
	session *ort.DynamicAdvancedSession
	outputs []onnxfile.Value
	// The binding returns only half the bytes of a 16-bit float tensor that it allocates. Such outputs
	// get a buffer of ours, in the shape that they had last.
	halfShapes atomic.Pointer[[]ort.Shape]
}

func openSession(path string, inputs, outputs []onnxfile.Value, threads int) (session, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // It fails only when called twice.
	// An arena for each of many models would keep the peak of each for good.
	if err := errors.Join(options.SetIntraOpNumThreads(threads), options.SetInterOpNumThreads(1), options.SetCpuMemArena(false),
		options.AddSessionConfigEntry("session.intra_op.allow_spinning", "0")); err != nil {
		return nil, err
	}
	opened, err := ort.NewDynamicAdvancedSession(path, names(inputs), names(outputs), options)
	if err != nil {
		return nil, err
	}
	return &ortSession{session: opened, outputs: outputs}, nil
}

func (s *ortSession) close() error { return s.session.Destroy() }

func (s *ortSession) run(ctx context.Context, tensors []oip.Tensor) ([]oip.Tensor, error) {
	inputs := make([]ort.Value, len(tensors))
	defer destroy(inputs)
	for i, tensor := range tensors {
		value, err := toValue(tensor)
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", tensor.Name, err)
		}
		inputs[i] = value
	}
	if !slices.ContainsFunc(s.outputs, isHalf) {
		return s.runInto(ctx, inputs, nil)
	}
	if last := s.halfShapes.Load(); last != nil {
		if outputs, err := s.runInto(ctx, inputs, *last); err == nil {
			return outputs, nil
		}
	}
	measured, err := s.runInto(ctx, inputs, nil)
	if err != nil {
		return nil, err
	}
	shapes := make([]ort.Shape, len(measured))
	for i, output := range measured {
		shapes[i] = output.Shape
	}
	s.halfShapes.Store(&shapes)
	return s.runInto(ctx, inputs, shapes)
}

func (s *ortSession) runInto(ctx context.Context, inputs []ort.Value, halfShapes []ort.Shape) ([]oip.Tensor, error) {
	outputs := make([]ort.Value, len(s.outputs))
	defer destroy(outputs)
	for i, output := range s.outputs {
		// The binding can't allocate a scalar either.
		blank := oip.Tensor{Datatype: output.Datatype, Data: make([]byte, oip.Width(output.Datatype))}
		if isHalf(output) && halfShapes != nil {
			blank.Shape, blank.Data = halfShapes[i], make([]byte, 2*halfShapes[i].FlattenedSize())
		} else if output.Shape == nil || len(output.Shape) > 0 || output.Datatype == oip.Bytes {
			continue
		}
		value, err := toValue(blank)
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.Name, err)
		}
		outputs[i] = value
	}
	if err := s.runUntilCancelled(ctx, inputs, outputs); err != nil {
		return nil, err
	}
	tensors := make([]oip.Tensor, len(outputs))
	for i, output := range s.outputs {
		shape, data, err := fromValue(outputs[i])
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.Name, err)
		}
		tensors[i] = oip.Tensor{Name: output.Name, Datatype: output.Datatype, Shape: shape, Data: data}
	}
	return tensors, nil
}

func (s *ortSession) runUntilCancelled(ctx context.Context, inputs, outputs []ort.Value) error {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	terminated := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() { terminated <- options.Terminate() })
	err = s.session.RunWithOptions(inputs, outputs, options)
	if !stop() {
		err = errors.Join(ctx.Err(), <-terminated)
	}
	return errors.Join(err, options.Destroy())
}

func isHalf(value onnxfile.Value) bool {
	return value.Datatype == oip.FP16 || value.Datatype == oip.BF16
}
