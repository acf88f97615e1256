import 'swagger-ui-dist/swagger-ui.css';
import SwaggerUI from 'swagger-ui-dist/swagger-ui-bundle.js';

const pet = { $ref: '#/components/schemas/Pet' };
const content = { 'application/json': { schema: pet } };
const responses = { 200: { description: 'The pet', content } };
const parameters = [{ name: 'limit', in: 'query', schema: { type: 'integer' } }, { name: 'size', in: 'query', schema: { type: 'string', enum: ['small', 'large'] } }];

SwaggerUI({
  domNode: document.body.appendChild(document.createElement('div')),
  filter: true,
  validatorUrl: null,
  spec: {
    openapi: '3.0.0',
    info: { title: 'Pets', version: '1', description: 'Read the [terms](/terms) **first**.' },
    servers: [{ url: '/' }],
    paths: { '/pets': { get: { summary: 'List pets', parameters, responses }, post: { summary: 'Add a pet', requestBody: { content }, responses, security: [{ key: [] }] } } },
    components: {
      schemas: { Pet: { type: 'object', required: ['name'], properties: { name: { type: 'string' }, age: { type: 'integer' } } } },
      securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'key' } },
    },
  },
});
